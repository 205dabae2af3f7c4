// A model is a body for a library function, which the engine differentiates like
// the user's own code. A request calls it in the place of the function it names.
//
// A model may call a function that has a model, even the one it stands for, or any of
// Flang's. That call goes to the library and is taken to move no active floats, so it
// serves for the part of the work that has no derivative.
//
// Arguments after those that a model names are dropped.
#ifndef LIGASE_RUNTIME_MODELS_MODEL_H
#define LIGASE_RUNTIME_MODELS_MODEL_H

#define LIGASE_MODEL(Result, Name) extern "C" Result __ligase_model_##Name

#endif

// A model is a body for a library function, which the engine differentiates like
// the user's own code. A request calls it in the place of the function it names.
#ifndef LIGASE_RUNTIME_MODELS_MODEL_H
#define LIGASE_RUNTIME_MODELS_MODEL_H

#define LIGASE_MODEL(Result, Name) extern "C" Result __ligase_model_##Name

#endif

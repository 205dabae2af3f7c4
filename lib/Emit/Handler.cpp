#include "Emit/Handler.h"

using namespace ligase;

static SmallVector<HandlerFactory> &registeredHandlers() {
  static SmallVector<HandlerFactory> Registered;
  return Registered;
}

ArrayRef<HandlerFactory> HandlerFactory::all() { return registeredHandlers(); }

void HandlerFactory::add(HandlerFactory New) {
  assert(none_of(all(), [&](const HandlerFactory &Each) { return Each.Name == New.Name; }) &&
         "each handler has a name of its own");
  SmallVector<HandlerFactory> &All = registeredHandlers();
  All.insert(partition_point(All, [&](const HandlerFactory &Each) { return Each.Name < New.Name; }),
             New);
}

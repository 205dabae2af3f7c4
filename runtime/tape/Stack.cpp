// Stops a recursive sweep before it overflows the stack.
#include "tape/Context.h"

#include <pthread.h>

namespace ligase::rt {

struct StackBounds {
  uintptr_t Lowest, Bytes;
};

inline thread_local StackBounds ThreadStack __asm__("__ligase_stack_bounds");

/// Code on a stack that is not the thread's own, such as a coroutine's, is not checked.
LIGASE_OUTLINE static void findFloor(Context &Ctx, uintptr_t Here, const char *Message) {
  pthread_attr_t Attributes;
  if (ThreadStack.Bytes == 0 && pthread_getattr_np(pthread_self(), &Attributes) == 0) {
    void *Lowest = nullptr;
    pthread_attr_getstack(&Attributes, &Lowest, &ThreadStack.Bytes);
    pthread_attr_destroy(&Attributes);
    ThreadStack.Lowest = reinterpret_cast<uintptr_t>(Lowest);
  }
  // What is left must do for the frames that are not checked, and for the message.
  const uintptr_t Spare = ThreadStack.Bytes / 16;
  Ctx.StackFloor = Here - ThreadStack.Lowest < ThreadStack.Bytes ? ThreadStack.Lowest + Spare : 0;
  if (Here < Ctx.StackFloor)
    stop("%s", Message);
}

LIGASE_INLINE_ENTRY void __ligase_check_stack(Context *Ctx, uintptr_t Here, const char *Message) {
  if (__builtin_expect(Here < Ctx->StackFloor, 0))
    findFloor(*Ctx, Here, Message);
}

} // namespace ligase::rt

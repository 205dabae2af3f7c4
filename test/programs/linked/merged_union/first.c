// The linker gives the unions of second.c the types of these structures, which have their shapes.
struct link {
  struct link *next;
};
struct counted {
  long count;
  char rest[24];
};

struct link last, head = {&last};
struct counted total;

long length(void) {
  for (const struct link *at = &head; at; at = at->next)
    total.count++;
  return total.count;
}

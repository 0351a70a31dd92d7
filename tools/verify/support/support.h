/* What a driver of `verify` calls. It follows the user's file, in any dialect of C or C++, so it
 * includes nothing. `part` is a line of the case's file. */
#ifndef LOOPWRIGHT_VERIFY_SUPPORT_H
#define LOOPWRIGHT_VERIFY_SUPPORT_H

/* The driver: sets memory up, calls the function once, and visits memory again. */
void lw_drive(void);

/* The subscripts to visit are [lw_first, lw_end). */
long lw_first(int part);
long lw_end(int part);
/* Zeroed memory for the part, with room for `bytes` more. */
void *lw_block(int part, unsigned long bytes);
/* Stores such a block in the pointer at `pointer`. */
void lw_attach(int part, const volatile void *pointer);
/* Lets later parts of the same group lie in this declared array. */
void lw_anchor(int part, const volatile void *array);
void lw_clear(const volatile void *object, unsigned long bytes);

/* Ends the program unless the container still has the elements that it was given. */
void lw_check_length(int part, unsigned long length, const char *name);

long lw_size(int index);
void lw_set_size(int index, const volatile void *number, unsigned long bytes);

/* Before the call it fills the number in, and after the call it records it. */
void lw_visit(int part, const volatile void *number, unsigned long bytes, int is_bool,
              int is_complex);
#define LW_VISIT(part, number)                                                                     \
  lw_visit(part, &(number), sizeof(number), (__typeof__(number))2 != 2,                            \
           __builtin_classify_type(number) == __builtin_classify_type((_Complex float)0))

void lw_before_call(void);
void lw_after_call(void);

#ifdef __cplusplus
/* A vector, or else a span. Their zeroed bytes are an empty one in every standard library. */
template <class Vector>
auto lw_hold(int part, const Vector &vector, int)
    -> decltype(const_cast<Vector &>(vector).resize(0)) {
  const_cast<Vector &>(vector).resize(lw_end(part));
}
template <class Span> void lw_hold(int part, const Span &span, long) {
  const_cast<Span &>(span) = Span((typename Span::pointer)lw_block(part, 0), lw_end(part));
}
#endif

#endif

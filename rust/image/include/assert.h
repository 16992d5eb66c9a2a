// assert is built in, before the source has had a chance to define NDEBUG.
#ifdef NDEBUG
#undef assert
#define assert(...) ((void)0)
#endif

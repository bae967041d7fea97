// Programs make CUDA calls from their own static destructors, and queued work runs at exit, so nothing in the
// simulator may be destroyed first. The linker sends the library's own registrations of destructors here.
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }

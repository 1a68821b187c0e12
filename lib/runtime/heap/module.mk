RUNTIME_LDFLAGS += -Wl,--dynamic-list=lib/runtime/heap/preemptible.list

RUNTIME_LDFLAGS += -Wl,--dynamic-list=lib/runtime/crash/preemptible.list

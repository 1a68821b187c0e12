# Run to the fault, and print each real frame as a Backtrace file would, but by its raw address.
set startup-with-shell off
set backtrace past-main on
set backtrace past-entry on
set debug-file-directory /nonexistent
handle SIGUSR1 nostop noprint pass
run
info proc mappings
python
frame, exact = gdb.newest_frame(), True
while frame:
    if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
        print("frame", frame.pc() - (not exact))
        exact = frame.type() == gdb.SIGTRAMP_FRAME
    frame = frame.older()
end
continue

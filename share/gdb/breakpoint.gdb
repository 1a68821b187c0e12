# Log a function's arguments at each call, and run on. It works on the solver as it is; for your own
# program, copy it and change the place. `break FILE:LINE if CONDITION` works too.
#   debug-ranks --ranks 0,1 -x breakpoint ./solver
break field_advance
commands
  backtrace 4
  info args
  continue
end
run

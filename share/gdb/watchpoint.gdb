# Log each line that changes a variable, with the old and the new value. It works on the solver as
# it is; for your own program, copy it, and name a place where the variable is in scope.
#   debug-ranks --ranks 0 -x watchpoint ./solver
tbreak field_advance
run
up
# With -location it is the memory that is watched, so an overrun from elsewhere is caught too.
watch -location run->now.step
commands
  backtrace 2
  continue
end
continue

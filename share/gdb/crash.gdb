# debug-ranks's default: run until the rank fails, and show the line and the instruction.
# Its stack, arguments and locals are logged whatever the control file says.
run
if $_thread
  list
  x/i $pc
end

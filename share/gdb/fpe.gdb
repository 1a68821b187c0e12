# Stop at the first floating-point exception, and show the instruction and its operands.
#   debug-ranks --ranks all --trap-fpe -x fpe -n 4 ./app
run
if $_thread
  list
  x/i $pc
  # 1 integer division by zero, 3 division by zero, 4 overflow, 7 invalid operation
  print $_siginfo
  info registers vector
end

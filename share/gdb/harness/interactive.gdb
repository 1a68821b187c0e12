# For a gdb with a person at it.
# Every gdb since 8 takes this spelling, but from 12 on it adds a remark.
set logging on

# Quitting kills a rank that has stopped at a fault, and the verdict should still name the fault.
define hook-quit
  set language c
  if $_thread != 0
    rankwise-read-signal
    if $rankwise_fault
      rankwise-tell 5 $rankwise_signal
    end
  end
  rankwise-tell-status
end

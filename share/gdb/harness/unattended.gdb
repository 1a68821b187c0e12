# For a gdb with nobody at it. Whatever the control file says, a rank that fails or is told to stop
# logs its stack, arguments and locals, and then goes on to its own end.
set confirm off
set width 0
set filename-display absolute
set print elements 64
handle SIGTERM SIGHUP SIGQUIT SIGXCPU stop print pass
handle SIGINT stop print pass

set $rankwise_last = 0
set $rankwise_untold = 0

define rankwise-report
  set language auto
  echo \n--- Stack, arguments and locals\n
  backtrace full 64
  # It takes gdb 9, which is also the first to give its version.
  if !$_isvoid($_gdb_major)
    rankwise-python
  end
  echo \n--- All threads\n
  thread apply all backtrace 32
  echo \n--- End of the report\n
end

# Written in C, since the rank may have stopped in Fortran.
define hook-stop
  set language c
  if $_thread != 0
    rankwise-read-signal
    # 5 is a breakpoint or a step. A handler that raises its signal again is not news.
    if $rankwise_signal != 5
      set $rankwise_untold = 1
      set $rankwise_news = $rankwise_signal != $rankwise_last && ($rankwise_fault || !$rankwise_last)
      set $rankwise_last = $rankwise_signal
      if $rankwise_news
        if $rankwise_fault
          rankwise-tell 5 $rankwise_signal
        else
          echo \nThe job is ending, and this is where the rank was.\n
          thread 1
        end
        rankwise-report
      end
    end
  end
  set language auto
end

# By now the control file has had its own look at the stopped rank too.
define hook-continue
  set language c
  if $rankwise_untold
    set $rankwise_untold = 0
    rankwise-tell 2 $rankwise_signal
  end
  set language auto
end

define rankwise-run-to-end
  delete
  set language c
  while $_thread != 0
    continue
    set language c
  end
end

define hook-quit
  rankwise-run-to-end
  rankwise-tell-status
end

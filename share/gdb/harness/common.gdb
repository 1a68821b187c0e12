# Read by every gdb that debug-ranks starts, before the control file. debug-ranks has defined $rank,
# and `rankwise-tell KIND VALUE`, which sends an event of lib/launch/debugger/debugger.h to the supervisor.
set breakpoint pending on
set pagination off
set print thread-events off
set print inferior-events off
set print frame-arguments all

# The program should behave as it does without gdb.
set disable-randomization off
handle all nostop noprint pass
handle SIGSEGV SIGBUS SIGILL SIGFPE SIGABRT SIGSYS stop print pass
eval "handle SIG%d stop print nopass", $rankwise_interrupt

define rankwise-tell-status
  set language c
  if !$_isvoid($_exitcode)
    rankwise-tell 3 $_exitcode
  end
  if !$_isvoid($_exitsignal)
    rankwise-tell 4 $_exitsignal
  end
  set language auto
end

# Sets $rankwise_signal, and $rankwise_fault if that is SIGILL, ABRT, BUS, FPE, SEGV or SYS.
# Without the + 0 the variable would stay tied to $_siginfo, and keep the first signal for ever.
define rankwise-read-signal
  set $rankwise_signal = $_siginfo.si_signo + 0
  set $rankwise_fault = $rankwise_signal < 32 && (0x800009d0 >> $rankwise_signal & 1)
end

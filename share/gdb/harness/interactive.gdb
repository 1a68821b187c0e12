# For a gdb with a person at it.
# Every gdb since 8 takes this spelling, but from 12 on it adds a remark.
set logging on

define hook-quit
  rankwise-tell-status
end

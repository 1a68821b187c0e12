# Known messages: how programs print their errors, what they mean, and what to do about them.
# share/doc/reference/messages.md describes the keys, and how a site or user adds more.
# The first entry that matches a line counts, so the special comes before the general.
messages:

# ---- Fortran runtimes

- pattern: '^At line (\d+) of file ([^(]*)'
  role: place
  source: gfortran
  line: $1
  file: $2
- pattern: '^In file ''([^'']+)'', around line (\d+): (Error .*)'
  source: gfortran
  file: $1
  line: $2
  quote: $3
- pattern: '^Fortran runtime error: (.*)'
  source: gfortran
  quote: $1
- pattern: '^Operating system error: (.*)'
  source: gfortran
  quote: $1
  while: '^((?:Allocation would|Memory allocation|Cannot|Could not).*)'
- pattern: '^Error allocating \d+ bytes'
  source: gfortran
- pattern: '^(?:ERROR |FORTRAN )?STOP:? +-?\d*$'
  role: noise
- pattern: '^(?:ERROR |FORTRAN )?STOP:? (.*[A-Za-z].*)'
  quote: $1
- pattern: '^forrtl: (?:error|severe|warning) \((?:78|69|76|79|174|73|75|65|72|168|180)\)'
  role: noise
- pattern: '^forrtl: severe \(\d+\): (?:fort: \(\d+\): )?(.*)'
  source: Intel Fortran
  quote: $1
- pattern: '^(?:FIO|PGFIO)-F-\d+/.*'
  source: NVIDIA Fortran
  while: '^(File name = .*)'
- pattern: '^In source file (\S+), at line number (\d+)'
  role: place
  source: NVIDIA Fortran
  file: $1
  line: $2
- pattern: '^ALLOCATE: \d+ bytes requested.*'
  source: NVIDIA Fortran
- pattern: '^fatal Fortran runtime error\((.*):(\d+)\): (.*)'
  source: Flang
  file: $1
  line: $2
  quote: $3
- pattern: '^lib-\d+ : UNRECOVERABLE library error'
  source: Cray Fortran
  quote: ''
  lines: 3
- pattern: ' (?:above upper|below lower) bound of|which is (?:greater|less) than the (?:upper|lower) bound'
  role: hint
  kind: bug
  meaning: an array was used outside its bounds
  advice: check the index at that line against the size that the array was given
- pattern: 'Attempting to allocate already allocated|allocatable array is already allocated'
  role: hint
  kind: bug
  advice: deallocate the array first, or test it with ALLOCATED()
- pattern: '^End of file$|end-of-file during read|read past end of file'
  role: hint
  kind: input
  meaning: a READ wanted more data than the file holds
  advice: check that the file is complete; under MPI only rank 0 can read standard input
- pattern: '^Bad (?:real number|integer|value|logical)|input conversion error|list-directed I/O syntax error'
  role: hint
  kind: input
  meaning: the text in the file is not of the type that the READ expects
- pattern: 'Cannot match namelist object name|invalid reference to variable in NAMELIST|syntax error in NAMELIST'
  role: hint
  kind: input
  meaning: the namelist has a name that the program does not know, or a bad value just before it

# ---- C, C++ and glibc

- pattern: '^what\(\): +(.*)'
  source: C++
  quote: $1
- pattern: '^terminate called after throwing an instance of .*'
  source: C++
- pattern: '^libc\+\+abi.*: terminating (?:with|due to) uncaught exception of type (?:[^ ]+: )?(.*)'
  source: C++
  quote: $1
- pattern: '^terminate called without an active exception'
  role: error
  source: C++
  kind: bug
  meaning: most often a std::thread was destroyed before it was joined
- pattern: '^pure virtual method called'
  source: C++
  kind: bug
  meaning: an object was used during its construction or after its destruction
- pattern: '^(?:\S+: )?(\S+):(\d+): (?:.* )?([^ (]+)(?:\(.*)?: (Assertion .* failed)\.$'
  source: glibc
  file: $1
  line: $2
  function: $3
  quote: $4
- pattern: '^(?:free|malloc|realloc|munmap_chunk|mremap_chunk|malloc_consolidate)\(\): .*'
  source: glibc
  kind: heap
  meaning: &damaged the heap was damaged earlier, by a write outside a block or a double free
  advice: &find_damage the code that noticed the damage is rarely at fault; to find the cause, run again with profile-ranks --guard-heap, or debug-ranks --tool memcheck
- pattern: '^(?:double free or corruption|corrupted size vs\. prev_size|corrupted double-linked list)'
  source: glibc
  kind: heap
  meaning: *damaged
  advice: *find_damage
- pattern: '^\*\*\* (?:Error in `.*''|glibc detected \*\*\* \S+): (.*): 0x[0-9a-f]+ \*\*\*'
  source: glibc
  quote: $1
  kind: heap
  meaning: *damaged
  advice: *find_damage
- pattern: '^Fatal glibc error: .*malloc.*'
  source: glibc
  kind: heap
  meaning: *damaged
  advice: *find_damage
- pattern: '^\*\*\* (stack smashing detected) \*\*\*'
  source: glibc
  quote: $1
  kind: bug
  meaning: something wrote past the end of a local array of the function that was returning
- pattern: '^\*\*\* (buffer overflow detected) \*\*\*'
  source: glibc
  quote: $1
  kind: bug
  meaning: a call such as sprintf or strcpy was about to write past the end of its buffer
  advice: if the program is not yours, try shorter paths and names
- pattern: ': error while loading shared libraries: ([^:]+)'
  source: the loader
  kind: setup
  meaning: the program needs $1, which the node cannot load
  advice: load the modules that it was built with in the job script; ldd lists what is missing
- pattern: ': symbol lookup error: '
  source: the loader
  kind: setup
  meaning: a library is not the version that the program was built with
  advice: load the modules that it was built with; ldd shows which libraries it gets
- pattern: ': version `([A-Z_]+[0-9.]+)'' not found'
  source: the loader
  kind: setup
  meaning: the program was built with a newer compiler or system, and the libraries on this node lack $1
  advice: load the compiler's module in the job script, or build on the cluster itself
- pattern: '^SUMMARY: (\w+Sanitizer: \S+) ([^: ]+):(\d+)(?::\d+)? in (.*)'
  source: a sanitizer
  kind: bug
  quote: $1
  file: $2
  line: $3
  function: $4
- pattern: '^SUMMARY: (\w+Sanitizer: .*)'
  source: a sanitizer
  kind: bug
  quote: $1
- pattern: '^(?:libgomp: Thread creation failed|OMP: Error #34).*'
  source: OpenMP
  kind: setup
  meaning: the system refused another thread
  advice: set OMP_NUM_THREADS to the cores of one rank, and check OMP_STACKSIZE and ulimit -u
- pattern: '^OMP: Error #\d+: .*'
  source: OpenMP
- pattern: 'Please verify that both the operating system and the processor support'
  source: Intel's compiler
  kind: setup
  meaning: the program was built for another processor
  advice: build it on a compute node, or without -xHost

# ---- Python

- pattern: '^File "(?:.*/(?:lib|lib64)/python[0-9.]*/.*|.*-packages/.*|<.*>|.*\.pyx)", line \d+, in (\S+)'
  role: place
  source: Python
  function: $1
- pattern: '^File "(.*)", line (\d+)(?:, in (\S+))?$'
  role: place
  source: Python
  file: $1
  line: $2
  function: $3
- pattern: '^Traceback \(most recent call last\):'
  role: noise
- pattern: '^petsc4py\.PETSc\.Error: error code \d+'
  join: ': '
  source: Python
  while: '^(?:\w+\(\) (?:at|line) .*|(.*))$'
  until: '^-----|^$|^Traceback'
  lines: 20
- pattern: '^(?:\w+\.)*(?:[A-Z]\w*[a-z]\w*|error|timeout)(?:: .*)?$'
  after: '^File ".*", line \d+(?:, in .*)?$'
  source: Python
- pattern: '^Fatal Python error: (?:Segmentation fault|Aborted|Bus error|Floating|Illegal)'
  role: noise
  while: '^$|^(?:Current t|T)hread 0x|^File "|^Extension modules|^<no Python frame>|^Garbage-collecting|^Stack \('
  lines: 200
- pattern: '^Fatal Python error: (.*)'
  source: Python
  quote: $1
- pattern: '^GPAW CLEANUP'
  role: noise
- pattern: '^ModuleNotFoundError: No module named (\S+)'
  role: hint
  kind: setup
  advice: activate the environment that has $1 in the job script
- pattern: 'ConvergenceError: Did not converge'
  role: hint
  kind: numerical
  advice: try gentler density mixing, more smearing or more bands

# ---- MPI

- pattern: 'application called MPI_Abort\('
  role: noise
- pattern: '^(?:Abort\(\d+\) on node \d+ \(rank (\d+) in comm [^)]*\): |MPICH ERROR \[Rank (\d+)\].* - Abort\(\d+\) \(rank [^)]*\): |Abort\(\d+\): |Rank \d+ \[.*\] )?(Fatal error in \w+: .*), error stack:$'
  source: MPICH
  rank: $1$2
  quote: $3
  join: ': '
  while: '^(?:\w+|\(unknown\)) ?\(\d*\)\.* ?: *(?:MPI_\w+\(.*|(.*))$'
  lines: 20
- pattern: '^(?:Abort\(\d+\) on node \d+ \(rank (\d+) in comm [^)]*\): |MPICH ERROR \[Rank (\d+)\].* - Abort\(\d+\) \(rank [^)]*\): )?(Fatal error in (?:P?MPI|internal)_\w+: .*)'
  source: MPICH
  rank: $1$2
  quote: $3
- pattern: '^(?:\w+|\(unknown\)) ?\(\d*\)\.* ?: '
  after: 'error stack:$|^\w+ ?\(\d*\)\.+:'
  role: place
  source: MPICH
- pattern: '^Attempting to use an MPI routine .*(?:before initializing|after finalizing).*'
  source: MPICH
  kind: bug
- pattern: '^Assertion failed in file \S+ at line \d+: .*'
  source: MPICH
  meaning: MPI's own check failed, often after a bad argument such as overlapping buffers
- pattern: '\*\*\* An error occurred in (\w+)'
  role: place
  source: Open MPI
  function: $1
- pattern: '\*\*\* reported by process \[\d+,(\d+)\]'
  role: place
  source: Open MPI
  rank: $1
- pattern: '\*\*\* (MPI_ERR_[A-Z_]+: .*)'
  source: Open MPI
  quote: $1
- pattern: '\*\*\* (The \w+\(\) function was called (?:before|after) .*)'
  source: Open MPI
  quote: $1
  kind: bug
- pattern: '\*\*\* on a NULL communicator'
  after: 'An error occurred in MPI_Init'
  source: Open MPI
  kind: setup
  meaning: MPI_Init failed, most often because the launcher and the MPI library do not belong together
  advice: &launch_with give srun --mpi=pmix or --mpi=pmi2 (srun --mpi=list shows which it has), or use the mpirun of the program's own MPI
- pattern: '^(?:\[\S+\] )?\*\*\* +(?:on communicator|on win|MPI_ERRORS_ARE_FATAL|and potentially|and MPI will try|This is disallowed|Your MPI job will|Unknown error)'
  role: noise
- pattern: '^The application appears to have been direct launched using "srun"'
  source: Open MPI
  lines: 1
  kind: setup
  advice: *launch_with
- pattern: '^There are not enough slots available in the system'
  source: Open MPI
  until: '^Either request'
  lines: 2
  kind: setup
  meaning: more ranks were asked for than the allocation has tasks
  advice: raise --ntasks in the batch script, or start fewer ranks
- pattern: ' was unable to (?:find the specified executable|launch the specified application)'
  source: Open MPI
  while: '^(Executable: .*)|.'
  until: '^-----'
  quote: ''
  lines: 16
  kind: setup
  meaning: the launcher could not find or run the program
  advice: check its path on the compute nodes
- pattern: 'execvp error on file .*'
  source: MPICH
  quote: $0
  kind: setup
  meaning: the launcher could not find or run the program
- pattern: '^(?:An )?(?:ORTE|PRTE) (?:daemon has unexpectedly failed|has lost communication with a remote daemon)'
  source: Open MPI
  kind: system
  meaning: &node_lost a node or the network failed, or a node ran out of memory
  advice: &tell_site run it again; if it fails in the same way, tell your administrators which node it was
- pattern: '(?:Connection reset by peer|[Cc]onnection closed by (?:remote )?peer|Process failed|process failure|Communication error with rank|read from socket failed|Endpoint timeout|peer unexpectedly closed|Broken pipe)'
  role: hint
  kind: peer
  meaning: another process ended, or the network failed; this rank only noticed it
- pattern: '(?:[Tt]ransport retry count exceeded|RETRY EXCEEDED|UNDELIVERABLE|OFI poll failed|Got completion with error)'
  role: hint
  kind: system
  meaning: the network could not reach another node
  advice: *tell_site
- pattern: 'Message truncated|MPI_ERR_TRUNCATE'
  role: hint
  kind: bug
  meaning: a message was longer than the buffer that received it
  advice: compare the count and type of the receive with those of the send; in a collective, compare them on all ranks
- pattern: 'Invalid count|Negative count|MPI_ERR_COUNT'
  role: hint
  kind: bug
  meaning: a count is negative, perhaps because a value above 2147483647 overflowed
- pattern: 'Invalid rank|MPI_ERR_RANK'
  role: hint
  kind: bug
  meaning: the source or destination is not a rank of that communicator
- pattern: 'Invalid tag|MPI_ERR_TAG'
  role: hint
  kind: bug
  meaning: a tag is negative or above MPI_TAG_UB, which differs between MPIs
- pattern: 'Invalid communicator|MPI_ERR_COMM\b'
  role: hint
  kind: bug
  meaning: the communicator is null or was freed, or the program was built with another MPI's header
- pattern: 'Too many communicators'
  role: hint
  kind: bug
  meaning: communicators are made again and again, and not freed
  advice: call MPI_Comm_free for each MPI_Comm_dup and MPI_Comm_split
- pattern: 'Fatal error in \w*Init'
  role: hint
  kind: setup
  meaning: MPI could not start
  advice: check that the launcher belongs to the program's MPI, and the site's settings for the network

# ---- Slurm. Its notices of a cancel, the time limit and memory are read by the verdict itself.

- pattern: '(?:slurmstepd\S*: )?error: (execve\(\): .*)'
  source: Slurm
  quote: $1
  kind: setup
  meaning: Slurm could not find or run the program
  advice: check its path on the compute nodes
- pattern: '^srun: error: (Unable to create step for job \d+: .*)'
  source: Slurm
  quote: $1
  kind: setup
  meaning: srun asked for more than the job has
  advice: compare its options with the #SBATCH lines
- pattern: '^srun: error: ((?:Invalid MPI type|Couldn''t find the specified plugin name for mpi).*)'
  source: Slurm
  quote: $1
  kind: setup
  advice: choose among those that srun --mpi=list shows
- pattern: '^srun: fatal: (.*)'
  source: Slurm
  quote: $1
  kind: setup
- pattern: '^srun: error: ((?:Node failure on|Task launch for .* failed on node) .*)'
  source: Slurm
  quote: $1
  kind: system
  meaning: *node_lost
  advice: *tell_site
- pattern: '^(?:\[\d+-\d+-\d+T[0-9:.]+\] error: |srun: |slurmstepd\S*: )'
  role: noise

# ---- PETSc

- pattern: '^-+ Error Message -+$'
  source: PETSc
  quote: ''
  join: ': '
  until: '^See https?://|^WARNING! There are|^P[Ee][Tt][Ss]c (?:Release|Development)|^#\d+ |^-----'
  lines: 3
- pattern: '^#\d+ (\w+)\(\) (?:at|line \d+ in) (?:.*/)?src/(?:sys|vec|mat|ksp|snes|ts|tao|dm|ml|binding|eps|svd|pep|nep)/'
  role: place
  source: PETSc
  function: $1
- pattern: '^#\d+ ((?:Vec|Mat|Petsc)\w+)\(\) (?:at|line \d+ in) .*/petsc\w*\.h'
  role: place
  source: PETSc
  function: $1
- pattern: '^#\d+ (\S+)\(\) at (.*):(\d+)$'
  role: place
  source: PETSc
  function: $1
  file: $2
  line: $3
- pattern: '^#\d+ (\S+)\(\) line (\d+) in (.*)'
  role: place
  source: PETSc
  function: $1
  line: $2
  file: $3
- pattern: '^Caught signal number \d+'
  role: noise
  while: '^(?:Try option|or see|or try|configure using|to get more|Run with|likely location|Note: |INSTEAD|is given|The (?:EXACT )?line numbers|instead the line|-----|#\d+ |\[\d+\] |Signal received|See http|P[Ee][Tt][Ss]c Release|Configure options)|( named \S+ by )'
  lines: 60
- pattern: '^(?:See https?://\S*petsc|P[Ee][Tt][Ss]c (?:Release|Development)|Configure options|No PETSc Option Table|-+End of Error Message)'
  role: noise
- pattern: 'New nonzero at \(.*caused a malloc'
  role: hint
  source: PETSc
  kind: bug
  meaning: the matrix was preallocated with too few entries for that row
  advice: correct the preallocation, or set MAT_NEW_NONZERO_ALLOCATION_ERR to PETSC_FALSE and accept a slower assembly
- pattern: 'Zero pivot'
  role: hint
  kind: numerical
  meaning: the matrix is singular, or needs pivoting
  advice: check the boundary conditions and for empty rows; try -pc_factor_shift_type nonzero
- pattern: 'Not for unassembled'
  role: hint
  kind: bug
  advice: call MatAssemblyBegin and MatAssemblyEnd, or those for a vector, after setting values
- pattern: 'Nonconforming object sizes'
  role: hint
  kind: bug
  meaning: two vectors or matrices differ in size, or in how they are split among the ranks

# ---- HDF5 and netCDF. The last frame of HDF5's stack is the innermost, and says most.

- pattern: '^HDF5-DIAG: Error detected'
  role: noise
- pattern: '^#\d+: \S+ line \d+ in (H5\w+)\(\): (.*error message = ''[^'']*'')'
  role: error
  source: HDF5
  function: $1
  quote: $2
- pattern: '^#\d+: \S+ line \d+ in (H5\w+)\(\): (.*)'
  role: error
  source: HDF5
  function: $1
  quote: $2
- pattern: '^(?:major|minor): '
  role: noise
- pattern: '^Warning! \*\*\*HDF5 library version mismatched error'
  source: HDF5
  kind: setup
  meaning: the program was built with one HDF5 and runs with another
  advice: load the HDF5 module that it was built with
- pattern: 'unable to lock (?:the )?file'
  role: hint
  kind: setup
  meaning: another process has the file open, or the file system has no locks
  advice: if nothing else writes the file, set HDF5_USE_FILE_LOCKING=FALSE
- pattern: 'file signature not found|truncated file: eof|NetCDF: Unknown file format'
  role: hint
  kind: input
  meaning: the file is of another format, or was not written to its end
- pattern: 'object ''.*'' doesn''t exist|NetCDF: Variable not found'
  role: hint
  kind: input
  meaning: the file has nothing of that name

# ---- Quantum ESPRESSO

- pattern: '^Error in routine +(\S+) \(-?\d+\):'
  source: Quantum ESPRESSO
  function: $1
  quote: ''
  until: '^%%%%%'
- pattern: 'convergence NOT achieved after +\d+ iterations: stopping'
  source: Quantum ESPRESSO
  kind: numerical
  advice: lower mixing_beta, or raise electron_maxstep; a metal needs smearing
- pattern: 'S matrix not positive definite|problems computing cholesky|too many bands are not converged'
  role: hint
  source: Quantum ESPRESSO
  kind: numerical
  advice: look for atoms that overlap and for a poor pseudopotential, or try diagonalization='cg'
- pattern: 'charge is wrong'
  role: hint
  source: Quantum ESPRESSO
  kind: input
  advice: a metal, or an odd number of electrons, needs occupations='smearing'
- pattern: 'bad line in namelist|reading namelist|could not find namelist'
  role: hint
  source: Quantum ESPRESSO
  kind: input
  advice: check that line and the one before it; pass the file with -in, not through standard input
- pattern: 'some (?:nodes|processors) have no (?:k-points|planes|G-vectors)'
  role: hint
  source: Quantum ESPRESSO
  kind: setup
  advice: use fewer ranks or fewer pools

# ---- GROMACS

- pattern: '^(?:Fatal error|Error in user input|Inconsistency in user input|File input/output error|System I/O error|Assertion failed|Internal error \(bug\)|Range checking error|Feature not implemented|Software inconsistency error|Memory allocation failed|Standard library \w+ error.*|Simulation instability detected|Invalid use of routine):$'
  after: '^(?:Source file|Function|MPI rank): '
  source: GROMACS
  quote: ''
  until: '^For more information and tips'
- pattern: '^MPI rank: +(\d+) \(out of'
  role: place
  source: GROMACS
  rank: $1
- pattern: '^(?:For more information and tips for troubleshooting|website at http.*gromacs|Halting (?:parallel )?program gmx)'
  role: noise
- pattern: 'There is no domain decomposition for|contains a large prime factor'
  role: hint
  source: GROMACS
  kind: setup
  meaning: the system cannot be divided among that many ranks
  advice: use fewer ranks with more threads each (-ntomp)
- pattern: 'Too many LINCS warnings|can not be settled|moved too far between two domain|particles communicated to PME rank|potential energy is .* not finite'
  role: hint
  source: GROMACS
  kind: numerical
  meaning: the system has blown up
  advice: minimise and equilibrate it further, check the topology, or shorten the time step
- pattern: '^Invalid command-line options'
  role: hint
  source: GROMACS
  kind: input

# ---- LAMMPS

- pattern: '^ERROR(?: on proc (\d+))?: (.*) \((?:\.\./|src/|/)?\S+\.(?:cpp|h):\d+\)$'
  source: LAMMPS
  rank: $1
  quote: $2
- pattern: '^Last (?:command|input line): '
  role: noise
- pattern: 'Lost atoms|atoms? .*missing on proc|Out of range atoms|Non-numeric (?:atom coords|pressure|box)'
  role: hint
  source: LAMMPS
  kind: numerical
  meaning: atoms moved too far in one step
  advice: look for atoms that overlap, minimise first, or shorten the time step
- pattern: '^(?:Unrecognized|Unknown) \w+ style'
  role: hint
  source: LAMMPS
  kind: input
  meaning: the name is misspelt, or this build lacks its package; lmp -h lists the styles
- pattern: '^(?:Illegal \S+ .*command|Unknown command|Incorrect args|Expected (?:floating point|integer) parameter)'
  role: hint
  source: LAMMPS
  kind: input

# ---- OpenFOAM

- pattern: '^--> FOAM FATAL IO ERROR'
  source: OpenFOAM
  quote: ''
  until: '^From |^FOAM (?:parallel run )?(?:exiting|aborting)'
  lines: 6
  kind: input
- pattern: '^--> FOAM FATAL ERROR'
  source: OpenFOAM
  quote: ''
  until: '^From |^FOAM (?:parallel run )?(?:exiting|aborting)'
  lines: 6
- pattern: '^--> FOAM (?:IO)?Warning'
  role: noise
  until: '^$'
- pattern: '^FOAM (?:parallel run )?(?:exiting|aborting)'
  role: noise
- pattern: 'number of processor directories|specifies \d+ processors but job was started|Cannot read decomposeParDict|cannot open case directory'
  role: hint
  source: OpenFOAM
  kind: input
  advice: run decomposePar, with numberOfSubdomains equal to the number of ranks
- pattern: 'Maximum number of iterations exceeded|Negative initial temperature'
  role: hint
  source: OpenFOAM
  kind: numerical
  meaning: the temperature has diverged
  advice: check the boundary conditions and the mesh (checkMesh), or lower the time step

# ---- AMReX

- pattern: '^amrex::(?:Abort|Error)::(\d+)::$'
  source: AMReX
  rank: $1
  quote: ''
  while: &amrex_text '^(?:#+ (?:ERROR *: )?)? *(?:\(.*:\d+\)|(.*))$'
  until: '^!!!$|^SIGABRT'
- pattern: '^amrex::(?:Abort|Error)::(\d+)::(.*[^ ]) *!!!$'
  source: AMReX
  rank: $1
  quote: $2
- pattern: '^amrex::(?:Abort|Error)::(\d+)::(.*)'
  source: AMReX
  rank: $1
  quote: $2
  until: '^!!!$|^SIGABRT'
- pattern: '^(\d+)::(Assertion `.*'' failed), file "(.*)", line (\d+)(?:, Msg(: .*[^ ]))? *!!!$'
  source: AMReX
  rank: $1
  quote: $2$5
  file: $3
  line: $4
- pattern: '^(\d+)::(Assertion `.*'' failed), file "(.*)", line (\d+), Msg(:.*)'
  source: AMReX
  rank: $1
  quote: $2$5
  file: $3
  line: $4
  while: *amrex_text
  until: '^!!!$|^SIGABRT'
- pattern: '^(?:See Backtrace\.[0-9.]+ file for details|Segfault|SIGABRT|SIGTERM|SIGINT|Erroneous arithmetic operation)$'
  role: noise
- pattern: 'MLMG fail'
  role: hint
  kind: numerical
  meaning: the multigrid solver did not converge
  advice: look for NaNs in its input, or loosen its tolerance
- pattern: 'ParmParse::.*not found'
  role: hint
  kind: input
  meaning: the inputs file lacks a key that the program needs

# ---- VASP, CP2K, WRF and other codes

- pattern: '^\| +EEEEEEE +RRRRRR +RRRRRR '
  source: VASP
  quote: ''
  until: 'I REFUSE TO CONTINUE|^-----'
- pattern: '^\| +(?:E|EEEEE) +R'
  role: noise
- pattern: '^\| +W    W    AA    RRRRR '
  role: noise
  until: '^-----'
  lines: 60
- pattern: '^(?:Error EDDDAV: Call to ZHEGV failed|LAPACK: Routine ZPOTRF failed|ZBRENT: fatal error).*'
  source: VASP
- pattern: '^VERY BAD NEWS! .*'
  source: VASP
  lines: 2
- pattern: 'Call to ZHEGV failed|ZPOTRF failed'
  role: hint
  source: VASP
  kind: numerical
  advice: look for atoms that overlap, delete WAVECAR and CHGCAR, or try another ALGO
- pattern: 'ZBRENT: fatal error'
  role: hint
  source: VASP
  kind: numerical
  advice: copy CONTCAR to POSCAR and continue, with a smaller EDIFF
- pattern: '^\* \[ABORT\] *(.*[^ ])? *\*$'
  source: CP2K
  quote: $1
  while: '^\* +(?:\\___/|O/\||/\| \||\|)? *(.*[^ ])? *\*$'
  until: '^\* / \\|^\*\*\*\*\*'
- pattern: '^===== Routine Calling Stack ====='
  role: noise
  while: '^$|^\d+ \w+$'
  lines: 60
- pattern: 'SCF run NOT converged'
  role: hint
  source: CP2K
  kind: numerical
  advice: raise MAX_SCF, or add an OUTER_SCF section
- pattern: '^-+ FATAL CALLED -+$'
  source: WRF
  quote: ''
  while: '^FATAL CALLED FROM FILE.*|(.+)'
  until: '^-----'
- pattern: '\d+ +points exceeded (?:\w+_)?cfl'
  role: error
  source: WRF
  kind: numerical
  advice: shorten time_step, or smooth the terrain
- pattern: '^FATAL from PE +(\d+): (.*)'
  source: FMS
  rank: $1
  quote: $2
- pattern: '^FATAL ERROR: (Atoms moving too fast.*|Constraint failure.*)'
  source: NAMD
  quote: $1
  kind: numerical
  advice: minimise and equilibrate further, or shorten the time step
- pattern: '^Error in "(.*)": *$'
  source: SU2
  function: $1
  quote: ''
  until: 'Error Exit'
- pattern: '^The violated condition was:'
  source: deal.II
  until: '^Stacktrace:|^-----'
- pattern: '^An error occurred in line <(\d+)> of file <(.*)>'
  role: place
  source: deal.II
  line: $1
  file: $2
- pattern: '(?:On entry to \w+ +parameter number +\d+ had an illegal value|MKL ERROR: Parameter \d+ was incorrect on entry to \w+)'
  role: error
  source: BLAS or LAPACK
  quote: $0
  kind: bug
  meaning: that argument is out of range, often a leading dimension, or a matrix that holds NaNs

# ---- What the system says, in any program's message

- pattern: 'Disk quota exceeded'
  role: hint
  kind: system
  meaning: the quota of bytes or of files is used up
  advice: free some space, or write to the scratch file system
- pattern: 'No space left on device'
  role: hint
  kind: system
  meaning: the file system is full
  advice: free some space, or write to another file system; /tmp on a node is often small
- pattern: 'Input/output error|Stale (?:NFS )?file handle|Cannot send after transport endpoint'
  role: hint
  kind: system
  meaning: the file system failed
  advice: *tell_site
- pattern: 'Too many open files'
  role: hint
  kind: bug
  meaning: files are opened and not closed, or ulimit -n is too low
- pattern: 'bad_array_new_length|std::length_error|larger than max_size|Integer overflow when calculating'
  role: hint
  kind: bug
  meaning: a size is negative, or has overflowed
- pattern: '(?i)bad_alloc|cannot allocate memory|out of memory|insufficient virtual memory|MemoryError|not enough memory|would exceed memory limit|failed to allocate'
  role: hint
  kind: memory
  meaning: the rank asked for more memory than it could get
  advice: if that size is correct, ask for more memory, or put fewer ranks on a node
- pattern: '(?i)no such file|file .*(?:not found|does not exist)|(?:cannot|can''t|could not|unable to) (?:open|find) .*file'
  role: hint
  kind: input
  advice: check the path; a relative path starts from the folder that the job ran in
- pattern: 'Permission denied|Read-only file system'
  role: hint
  kind: input
  advice: check that you may use that path from the compute nodes

# ---- What follows any failure, and is never its cause

- pattern: '^(?:Primary job +terminated normally|MPI_ABORT was invoked on rank|(?:mpirun|mpiexec|orterun|prterun)\S* (?:detected that|noticed that|has exited due to))'
  role: noise
  until: '^-----'
  lines: 40
- pattern: '^(?:A system call failed during shared memory|WARNING: (?:There was an error initializing|No preset parameters|Open MPI )|No OpenFabrics connection|By default, for Open MPI|A process has executed an operation involving a call|Sorry!  You were supposed to get help)'
  role: noise
  until: '^-----'
  lines: 40
- pattern: '^= +BAD TERMINATION OF ONE OF YOUR'
  role: noise
  until: '^====='
- pattern: '^(?:YOUR APPLICATION TERMINATED WITH|This typically refers to a problem|Please see the FAQ page|aborting job:|\[(?:mpiexec|proxy)[@:]|\[cli_\d+\]: |\[unset\]: |\[NID \d+\]|_pmiu_daemon|Application \w+ (?:exit|resources))'
  role: noise
- pattern: '(?:more process(?:es have| has) sent help message|Set MCA parameter "|ORTE_ERROR_LOG|PMIX ERROR|PRTE ERROR|Local abort (?:before|after) MPI_|Read -1, expected)'
  role: noise
- pattern: '^(?:-1:\s*)?(?:MPT: |MPT ERROR: (?:Rank|MPI_COMM_WORLD rank) |MPT Version: |Process ID: \d+, Host: |aborting job$)'
  role: noise
- pattern: '\]\[(?:error_sighandler|print_backtrace)\] |One or more process \(first noticed rank'
  role: noise
- pattern: '^\S+: rank \d+ (?:died from signal|exited with code)'
  role: noise
- pattern: '^(?:\[\S+\] )?(?:\*\*\* (?:Process received signal|End of error message)|Signal(?: code)?: |Failing at address|Associated errno|\[ ?\d+\] *$)'
  role: noise
- pattern: '\[0x[0-9a-f]+\]$'
  role: noise
- pattern: '\] Caught signal \d+ \('
  role: noise
  while: '^==== backtrace|^\d+ +\S|^=====|^$'
  lines: 200
- pattern: '^(?:Program received signal SIG|Backtrace for this error:|Error termination\. Backtrace:|Program aborted\. Backtrace:|Could not print backtrace|Note: The following floating-point|terminate called recursively|Stack trace terminated abnormally)'
  role: noise
- pattern: '^#\d+ +(?:0x[0-9a-f]+ in |Foam::|\? |\S+ (?:in|at) )'
  role: noise
  while: '^at \S+$'
  lines: 1
- pattern: '^(?:Image +PC +Routine|\S+ +[0-9A-F]{16} +\S+ +(?:\d+|Unknown) +\S+$)'
  role: noise
- pattern: '(?:^|: line \d+: +\d+ )(?:Segmentation fault|Aborted|Killed|Terminated|Bus error|Floating point exception|Illegal instruction)(?: *\(core dumped\).*|  .*)?$'
  role: noise
- pattern: '^(?:[Rr]ankwise|profile-ranks|debug-ranks|collect-job|run-job): '
  role: noise

/* arguments.h: finding the program on an srun command line. */
#ifndef RANKWISE_LAUNCH_SLURM_ARGUMENTS_H
#define RANKWISE_LAUNCH_SLURM_ARGUMENTS_H

/* WORDS are srun's name, or a `:`, and the COUNT - 1 words after it. Returns the program's index,
 * and sets *FOLDER if it is to run elsewhere. Returns -1 for an option that is not known, or with
 * which nothing may stand in front of the program. */
int srun_find_program(int count, char **words, const char **folder);

#endif

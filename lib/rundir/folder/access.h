/* access.h: who may read and write in a run's folder. Signal-safe.
 *
 * A run's folder, and each private file in it, is for its owner alone. A run that was started with
 * RANKWISE_SHARE=1 is marked as shared, and then all that we write in it, at that time or later,
 * can be read by the group, and by others if the umask lets them. Only the owner can ever write.
 * The umask is never changed, so the program's own files get the modes that they would have had.
 *
 * Each call returns -1 with errno on failure. */
#ifndef RANKWISE_RUNDIR_FOLDER_ACCESS_H
#define RANKWISE_RUNDIR_FOLDER_ACCESS_H

#include <stdbool.h>

/* Make the folder of a run, a sweep or a case. Returns 1 if it is new and 0 if it was there. */
int run_folder_make(const char *folder, bool shared);
bool run_folder_is_shared(const char *folder);

/* Open FOLDER/NAME with FLAGS, close-on-exec, and create it if need be. Returns the descriptor.
 * A NAME that files.h does not list counts as private. */
int run_file_create(const char *folder, const char *name, int flags);
/* Give the open file FD, which is or will be FOLDER/NAME, the mode that such a file has. */
int run_file_protect(int fd, const char *folder, const char *name);
/* Make FOLDER/NAME, which may be there already. */
int run_subfolder_make(const char *folder, const char *name);

#endif

/* openmp_frames.h: telling the frames that belong to OpenMP. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_OPENMP_FRAMES_H
#define RANKWISE_ANALYSIS_SYMBOLS_OPENMP_FRAMES_H

#include "analysis/symbols/symbols.h"
#include "common/text.h"

static inline bool frame_is_in_library(const struct frame *frame, const char *start)
{
    return frame->module && text_starts_with(basename(frame->module), start);
}

/* In GCC's, LLVM's or Intel's OpenMP library. */
static inline bool frame_is_openmp(const struct frame *frame)
{
    return frame_is_in_library(frame, "libgomp") || frame_is_in_library(frame, "libomp.") ||
           frame_is_in_library(frame, "libomp-") || frame_is_in_library(frame, "libiomp5");
}

/* Whether a thread is in that library, or in libc below it, given whether FRAME's caller is. */
static inline bool frame_stays_in_openmp(const struct frame *frame, bool caller_is)
{
    return frame_is_openmp(frame) || (caller_is && frame_is_in_library(frame, "libc.so"));
}

#endif

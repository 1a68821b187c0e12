/* device.h: what the solver asks of a GPU. Kernels and copies run in the order of the calls, and
 * may still be running when a call returns. The first failure is kept for device_wait to give. */
#ifndef RANKWISE_SOLVER_CUDA_DEVICE_H
#define RANKWISE_SOLVER_CUDA_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most steps in one pass. */
enum { DEVICE_DEPTH_3D = 4, DEVICE_DEPTH_2D = 8 };

/* A value that is not finite is reported as one number, so that the least is the earliest: its step
 * from this bit up, and below that its cell's offset in the domain. */
enum { DEVICE_STEP_BIT = 50 };
#define DEVICE_ALL_FINITE UINT64_MAX

struct device_info {
    int number;
    char name[64];
    unsigned char uuid[16];
};

/* Past a wall, a ghost cell is scale * (the cell inside) + offset. Past any other end lies a halo,
 * unless the axis wraps round. */
struct device_axis {
    int32_t length;
    bool wraps, wall[2];
    double scale[2], offset[2], weight;
    int64_t stride, domain_stride;
};

/* Several steps, from one copy of a rank's cells to the other. A plane has under 2^31 cells. */
struct device_pass {
    const double *from; /* the first owned cell, as is the next */
    double *to;
    bool flat;                  /* 2D: a plane is a single row */
    struct device_axis axes[3]; /* along a row, across rows, across planes */
    double centre;
    int steps;
    /* If not NULL, this is lowered to the report of each value that is not finite. */
    uint64_t *first_fault;
    uint64_t origin; /* the report for FROM's first cell */
};

struct device_box_copy {
    const double *from;
    double *to;
    int64_t length[3], from_stride[2], to_stride[2]; /* strides are of rows and planes */
};

/* Take this node's GPU number LOCAL_RANK, counting round if there are fewer. With BLOCKING, every
 * later call waits for the GPU. Returns NULL, or why there is none. */
const char *device_open(int local_rank, bool blocking, struct device_info *info);

/* Memory on the GPU; or, ON_HOST, memory that both kernels and the host can reach. NULL if there is
 * not enough. */
void *device_allocate(size_t bytes, bool on_host);
void device_free(void *memory, bool on_host);

/* Between host and GPU, either way. Host memory has been read or written when this returns. */
void device_transfer(void *to, const void *from, size_t bytes);
void device_copy_box(const struct device_box_copy *copy);
void device_advance(const struct device_pass *pass);

/* Wait for all of it. Returns NULL, or what first went wrong. */
const char *device_wait(void);

#ifdef __cplusplus
}
#endif

#endif

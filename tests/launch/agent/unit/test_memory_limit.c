/* Version 2 of cgroups, as files of the test's own. Version 1 is tested on real ones. */
#include "../../../support/unit.h"

#include "common/error.h"
#include "common/file.h"
#include "launch/agent/memory_limit.h"

#include <stdlib.h>
#include <unistd.h>

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void finds_the_tightest_limit_and_else_the_node(void **state)
{
    (void)state;
    struct error err;
    char folder[] = "/tmp/rankwise-limit.XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    file_make_folders("proc/self", &err);
    file_make_folders("groups/job/step/task", &err);
    put("proc/meminfo", "MemTotal:  1000 kB\nMemFree: 1 kB\nMemAvailable: 400 kB\nShmem: 5 kB\n");
    put("proc/self/cgroup", "0::/slurm/job/step/task\n");
    put("proc/self/mountinfo", "1 2 0:3 /slurmd other rw - cgroup2 cgroup2 rw\n"
                               "1 2 0:3 /slurm groups rw shared:9 - cgroup2 cgroup2 rw\n");
    put("groups/job/memory.max", "9000\n");
    put("groups/job/memory.stat", "anon 5000\nfile 3000\nshmem 700\nanon_thp 1\n");
    put("groups/job/step/memory.max", "9000\n");
    put("groups/job/step/task/memory.max", "max\n");
    put("groups/job/step/task/memory.events", "oom 4\noom_kill 2\n");

    struct memory_limit limit = memory_limit_find("proc", "self");
    struct memory_limit_record seen = memory_limit_read(&limit, "proc");
    assert_int_equal(seen.limit_bytes, 9000);
    assert_int_equal(seen.used_bytes, 5700);
    assert_int_equal(memory_limit_kills(&limit), 0);
    put("groups/job/step/task/memory.events", "oom 5\noom_kill 3\n");
    assert_int_equal(memory_limit_kills(&limit), 1);
    memory_limit_clear(&limit);

    /* Slurm's layout, where the task has no controller of its own, under memory.oom.group. */
    file_make_folders("groups/job/step/user/task_0", &err);
    put("proc/self/cgroup", "0::/slurm/job/step/user/task_0\n");
    put("groups/job/step/user/memory.max", "8000\n");
    put("groups/job/step/user/memory.stat", "anon 7000\nfile 900\nkernel 50\nshmem 100\n"
                                            "shmem_thp 9\ninactive_anon 6000\nactive_anon 1000\n");
    put("groups/job/step/user/memory.events", "low 0\nhigh 0\nmax 0\noom 0\noom_kill 0\n");
    limit = memory_limit_find("proc", "self");
    seen = memory_limit_read(&limit, "proc");
    assert_int_equal(seen.limit_bytes, 8000);
    assert_int_equal(seen.used_bytes, 7100);
    put("groups/job/step/user/memory.events", "max 35\noom 1\noom_kill 4\noom_group_kill 1\n");
    assert_int_equal(memory_limit_kills(&limit), 4);
    memory_limit_clear(&limit);

    put("proc/self/cgroup", "nonsense\n");
    limit = memory_limit_find("proc", "self");
    seen = memory_limit_read(&limit, "proc");
    assert_false(seen.is_cgroup);
    assert_int_equal(seen.used_bytes, 600 * 1024);
    memory_limit_clear(&limit);
    file_remove_tree(folder, &err);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_tightest_limit_and_else_the_node)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

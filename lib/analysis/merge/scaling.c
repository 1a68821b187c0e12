#include "analysis/merge/scaling.h"

#include "analysis/findings/losses.h"
#include "common/memory.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>

/* The file that was run, without its folder. With an interpreter, that is the script or module. */
static char *program_of(const char *command)
{
    char *words = xstrdup(command), *rest = NULL, *word = strtok_r(words, " ", &rest);
    const char *name = word ? basename(word) : "";
    bool interprets = text_starts_with(name, "python");
    while (interprets && (word = strtok_r(NULL, " ", &rest)))
        if (*word != '-' && strcmp(word, "mpi4py") != 0) {
            name = basename(word);
            break;
        }
    char *program = *name ? xstrdup(name) : NULL;
    free(words);
    return program;
}

/* Lines where the program has them, and otherwise functions. */
static void keep_hot_places(struct scaling_facts *facts, const struct samples *samples)
{
    for (size_t i = 0; i < samples->line_count && facts->hot_count < SCALING_PLACES; i++)
        facts->hot[facts->hot_count++] =
            (struct hot_place){frame_phrase(&samples->lines[i].place),
                               samples->lines[i].time_s.sum - samples->lines[i].mpi_s};
    for (size_t i = 0;
         !samples->line_count && i < samples->function_count && facts->hot_count < SCALING_PLACES;
         i++)
        if (!samples->functions[i].is_mpi)
            facts->hot[facts->hot_count++] = (struct hot_place){xstrdup(samples->functions[i].name),
                                                                samples->functions[i].self_s.sum};
}

struct scaling_facts scaling_facts_of(const struct profile *profile)
{
    struct scaling_facts facts = {.cores = profile->ranks};
    if (profile->imported)
        return facts;
    facts.program = program_of(profile->command ? profile->command : "");
    if (profile->rank_count)
        facts.cores *= profile->efficiency.cores / (double)profile->rank_count;
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        facts.loss_places[factor] = loss_place(profile, factor);
    keep_hot_places(&facts, &profile->samples);
    return facts;
}

void scaling_facts_clear(struct scaling_facts *facts)
{
    free(facts->program);
    for (int i = 0; i < FACTOR_COUNT; i++)
        free(facts->loss_places[i]);
    for (size_t i = 0; i < facts->hot_count; i++)
        free(facts->hot[i].label);
}

static const char *place_that_grew(const struct scaling_facts *was, const struct scaling_facts *is,
                                   double work)
{
    const char *label = NULL;
    double most_s = 0;
    for (const struct hot_place *now = is->hot; now < is->hot + is->hot_count; now++)
        for (const struct hot_place *old = was->hot; old < was->hot + was->hot_count; old++)
            if (strcmp(now->label, old->label) == 0 && now->time_s - work * old->time_s > most_s) {
                label = now->label;
                most_s = now->time_s - work * old->time_s;
            }
    return label;
}

static double useful_core_s(const struct efficiency *efficiency)
{
    return efficiency->measured
               ? efficiency->factors[FACTOR_PARALLEL] * efficiency->cores * efficiency->span_s
               : (double)NAN;
}

struct scaling_limit scaling_limit_of(const struct profile *base, const struct scaling_facts *was,
                                      const struct profile *run, const struct scaling_facts *is,
                                      double work)
{
    const double notable = 0.95;
    const struct efficiency *old = &base->efficiency, *new = &run->efficiency;
    double computation = work * useful_core_s(old) / useful_core_s(new);
    struct scaling_limit limit = {computation, .ratio = notable};
    if (computation < limit.ratio)
        limit = (struct scaling_limit){computation, "computation",
                                       "the same work takes more core time, perhaps because every "
                                       "rank repeats it or the cores compete for memory bandwidth",
                                       computation, place_that_grew(was, is, work)};
    for (enum factor factor = FACTOR_LOAD_BALANCE; !isnan(computation) && factor < FACTOR_COUNT;
         factor++) {
        /* A base with no threads has lost nothing to them. */
        double ratio =
            new->factors[factor] / (isnan(old->factors[factor]) ? 1 : old->factors[factor]);
        if (!efficiency_is_split(new, factor) && ratio < limit.ratio)
            limit = (struct scaling_limit){computation, factor_infos[factor].name,
                                           factor_infos[factor].meaning, ratio,
                                           is->loss_places[factor]};
    }
    return limit;
}

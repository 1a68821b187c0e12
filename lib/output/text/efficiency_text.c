#include "output/text/efficiency_text.h"

#include "common/memory.h"
#include "output/table/table.h"

#include <math.h>
#include <stdlib.h>

static struct figure hours_text(double seconds)
{
    struct figure figure;
    double hours = seconds / 3600;
    snprintf(figure.text, sizeof figure.text, hours < 10 ? "%.2g" : "%.0f", hours);
    return figure;
}

bool factor_is_shown(const struct efficiency *efficiency, enum factor factor, int32_t ranks)
{
    bool between_ranks = factor == FACTOR_LOAD_BALANCE || factor == FACTOR_SERIALISATION ||
                         factor == FACTOR_TRANSFER || factor == FACTOR_COMMUNICATION;
    bool trivial = factor != FACTOR_COMMUNICATION || efficiency->factors[factor] >= 0.995;
    return !isnan(efficiency->factors[factor]) && !(ranks == 1 && between_ranks && trivial);
}

char *factor_loss_text(const struct efficiency *efficiency, enum factor factor)
{
    struct figure lost = hours_text(efficiency->lost_s[factor]);
    if (factor == FACTOR_PARALLEL)
        return xasprintf("%s of %s core-hours lost, on %.0f core%s for %s", lost.text,
                         hours_text(efficiency->cores * efficiency->span_s).text, efficiency->cores,
                         efficiency->cores == 1 ? "" : "s", text_seconds(efficiency->span_s).text);
    if (efficiency->factors[factor] >= 0.995 || efficiency_is_split(efficiency, factor))
        return xstrdup("");
    return xasprintf("%s lost: %s", lost.text, factor_infos[factor].meaning);
}

char *efficiency_caveat(const struct efficiency *efficiency)
{
    if (isnan(efficiency->factors[FACTOR_PARALLEL]))
        return xasprintf("Efficiency is not known: %s.", efficiency->unknown);
    if (efficiency->unknown)
        return xasprintf("Serialisation and transfer are not known: %s.", efficiency->unknown);
    if (efficiency->method && efficiency->coverage < 0.995)
        return xasprintf("Serialisation and transfer are estimated from %.2g%% of the run; --trace "
                         "gives them exactly.",
                         100 * efficiency->coverage);
    if (fabs(efficiency->estimated_transfer - efficiency->factors[FACTOR_TRANSFER]) >= 0.005)
        return xasprintf("These are from the trace. Without it, transfer would be put at %.0f%%.",
                         100 * efficiency->estimated_transfer);
    return NULL;
}

void efficiency_print(FILE *out, const struct efficiency *efficiency, int32_t ranks)
{
    enum { LABEL_WIDTH = 19 };
    if (!efficiency->measured)
        return;
    putc('\n', out);
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        if (!factor_is_shown(efficiency, factor, ranks))
            continue;
        int indent = 2 * factor_infos[factor].depth;
        char *loss = factor_loss_text(efficiency, factor);
        print_line(out, "%*s%-*s%3.0f%%%s%s", indent, "", LABEL_WIDTH - indent,
                   factor ? factor_infos[factor].name : "Efficiency",
                   100 * efficiency->factors[factor], *loss ? "  " : "", loss);
        free(loss);
    }
    char *caveat = efficiency_caveat(efficiency);
    if (caveat)
        print_line(out, "%s", caveat);
    free(caveat);
}

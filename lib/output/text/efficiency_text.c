#include "output/text/efficiency_text.h"

#include "common/memory.h"
#include "output/table/table.h"

#include <math.h>
#include <stdlib.h>

/* With two digits or more, and never with an exponent. */
static struct figure plain_text(double value)
{
    enum { MOST_DECIMALS = 8 };
    struct figure figure;
    int decimals =
        value > 0 && value < 10 ? (int)fmin(1 - floor(log10(1.005 * value)), MOST_DECIMALS) : 0;
    snprintf(figure.text, sizeof figure.text, "%.*f", decimals, value);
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
    const double hour_s = 3600;
    double whole_s = efficiency->cores * efficiency->span_s, lost_s = efficiency->lost_s[factor];
    bool in_hours = whole_s >= hour_s;
    const char *unit = in_hours ? "core-hours" : "core-seconds";
    struct figure lost = plain_text(in_hours ? lost_s / hour_s : lost_s);
    if (factor == FACTOR_PARALLEL) {
        char *hours = in_hours ? xstrdup("")
                               : xasprintf(" (%s core-hours)", plain_text(lost_s / hour_s).text);
        char *text = xasprintf("%s of %s %s lost%s, on %.0f core%s for %s", lost.text,
                               plain_text(in_hours ? whole_s / hour_s : whole_s).text, unit, hours,
                               efficiency->cores, efficiency->cores == 1 ? "" : "s",
                               text_seconds(efficiency->span_s).text);
        free(hours);
        return text;
    }
    if (efficiency->factors[factor] >= 0.995 || efficiency_is_split(efficiency, factor))
        return xstrdup("");
    return xasprintf("%s %s lost: %s", lost.text, unit, factor_infos[factor].meaning);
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
    if (fabs(efficiency->estimated_transfer - efficiency->factors[FACTOR_TRANSFER]) >= 0.01)
        return xasprintf("These figures are exact, from the trace. Without it, transfer would have "
                         "been estimated at %.0f%%.",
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

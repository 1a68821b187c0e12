/* Who sends how much to whom. */
#include "output/report/sections.h"

#include "common/text.h"
#include "output/report/html.h"

#include <math.h>

enum { SHADES = 6, MOST_WITH_TIPS = 32, MOST_LINKS = 50 };

/* Each shade is a quarter of the bytes of the next. */
static int shade_of(uint64_t bytes, uint64_t most)
{
    return bytes ? (int)fmin(log2((double)most / (double)bytes) / 2, SHADES - 1) : -1;
}

static void put_cells(FILE *out, const struct traffic *traffic, uint64_t most)
{
    uint32_t side = traffic->side;
    fprintf(out, "<svg viewBox='0 0 %u %u'><rect width=%u height=%u />\n", side, side, side, side);
    for (int shade = 0; shade < SHADES; shade++) {
        fprintf(out, "<path class=shade style=--fade:%d%% d='", 100 * shade / (SHADES - 1));
        for (uint32_t cell = 0; cell < side * side; cell++)
            if (shade_of(traffic->cells[cell], most) == shade)
                fprintf(out, "M%u %uh1v1h-1z", cell % side, cell / side);
        fputs("'/>\n", out);
    }
    for (uint32_t cell = 0; side <= MOST_WITH_TIPS && cell < side * side; cell++)
        fprintf(out,
                "<rect class=cell x=%u y=%u width=1 height=1><title>%u to %u: %s</title></rect>",
                cell % side, cell / side, cell / side, cell % side,
                text_bytes((double)traffic->cells[cell]).text);
    fputs("</svg>\n", out);
}

static void put_axes(FILE *out, const struct traffic *traffic)
{
    uint32_t step = 1;
    while (traffic->side > step * (traffic->ranks_per_cell > 1 ? 4 : 8))
        step *= 2;
    for (uint32_t i = 0; i < traffic->side; i += step) {
        double at = (i + 0.5) * 100 / traffic->side;
        uint32_t rank = i * traffic->ranks_per_cell;
        fprintf(out,
                "<text x=%.1f%% y=100%% dy=18>%u</text><text class=y x=-8 y=%.1f%%>%u</text>\n", at,
                rank, at, rank);
    }
}

static void put_matrix(FILE *out, const struct traffic *traffic)
{
    uint64_t most = 0;
    for (uint32_t cell = 0; cell < traffic->side * traffic->side; cell++)
        most = traffic->cells[cell] > most ? traffic->cells[cell] : most;
    fputs("<figure><figcaption>Bytes sent", out);
    if (traffic->ranks_per_cell > 1)
        fprintf(out, ", in blocks of %u ranks", traffic->ranks_per_cell);
    fprintf(out, "</figcaption><svg class='chart matrix' style=--label:%dch>\n",
            snprintf(NULL, 0, "%u", traffic->side * traffic->ranks_per_cell));
    put_cells(out, traffic, most);
    put_axes(out, traffic);
    fputs("</svg><p class=axis>from the rank on the left to the rank below</p><p class='legend "
          "scale'>",
          out);
    fprintf(out, "%s ", text_bytes((double)most / pow(4, SHADES - 1)).text);
    for (int shade = SHADES - 1; shade >= 0; shade--)
        fprintf(out, "<i class=shade style=--fade:%d%%></i>", 100 * shade / (SHADES - 1));
    fprintf(out, " %s</p></figure>\n", text_bytes((double)most).text);
}

static void put_links(FILE *out, const struct profile *profile)
{
    struct data_table table = profile_list(profile, &traffic_table, IN_HTML, MOST_LINKS);
    fprintf(out, "<div><h3>%s</h3>", table.title);
    html_put_table(out, table, NULL);
    fputs("</div>", out);
    table_clear(&table);
}

void section_traffic(FILE *out, const struct profile *profile)
{
    if (!profile->traffic.link_count || !profile->traffic.side)
        return;
    html_section(out, "traffic", "Communication", "Point-to-point messages, between world ranks.");
    fputs("<div class=pair>", out);
    put_matrix(out, &profile->traffic);
    put_links(out, profile);
    fputs("</div>\n", out);
    html_end_section(out);
}

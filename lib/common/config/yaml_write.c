/* The tree as YAML that reads back the same, with libyaml's emitter choosing the quotes. */
#include "common/config/config.h"

#include <string.h>
#include <yaml.h>

static bool emit_text(yaml_emitter_t *emitter, const char *text, bool may_be_plain)
{
    /* The emitter overrules a style that cannot hold the text. */
    yaml_scalar_style_t style =
        strchr(text, '\n') ? YAML_LITERAL_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
    yaml_event_t event;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text, (int)strlen(text),
                                        may_be_plain, true, style) &&
           yaml_emitter_emit(emitter, &event);
}

static bool emit_node(yaml_emitter_t *emitter, const struct config *node);

static bool emit_list(yaml_emitter_t *emitter, const struct config *list)
{
    yaml_event_t event;
    bool ok =
        yaml_sequence_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_SEQUENCE_STYLE) &&
        yaml_emitter_emit(emitter, &event);
    for (size_t i = 0; ok && i < list->count; i++)
        ok = emit_node(emitter, list->children[i]);
    return ok && yaml_sequence_end_event_initialize(&event) && yaml_emitter_emit(emitter, &event);
}

static bool emit_map(yaml_emitter_t *emitter, const struct config *map)
{
    yaml_event_t event;
    bool ok =
        yaml_mapping_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_MAPPING_STYLE) &&
        yaml_emitter_emit(emitter, &event);
    for (size_t i = 0; ok && i < map->count; i++) {
        const struct config *child = map->children[i];
        if (!child->absent)
            ok = emit_text(emitter, child->key, strcmp(child->key, "<<") != 0) &&
                 emit_node(emitter, child);
    }
    return ok && yaml_mapping_end_event_initialize(&event) && yaml_emitter_emit(emitter, &event);
}

static bool emit_node(yaml_emitter_t *emitter, const struct config *node)
{
    if (node->kind != CONFIG_SCALAR)
        return (node->kind == CONFIG_LIST ? emit_list : emit_map)(emitter, node);
    return emit_text(emitter, node->text, node->absent || !config_spells_null(node->text));
}

int config_write_yaml(FILE *out, const struct config *map, struct error *err)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    bool ok = yaml_emitter_initialize(&emitter);
    if (ok) {
        yaml_emitter_set_output_file(&emitter, out);
        yaml_emitter_set_unicode(&emitter, true);
        yaml_emitter_set_width(&emitter, -1);
        ok = yaml_emitter_open(&emitter) &&
             yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true) &&
             yaml_emitter_emit(&emitter, &event) && emit_node(&emitter, map) &&
             yaml_document_end_event_initialize(&event, true) &&
             yaml_emitter_emit(&emitter, &event) && yaml_emitter_close(&emitter);
        yaml_emitter_delete(&emitter);
    }
    return ok ? 0 : config_error(map, err, "cannot be written as YAML; is all of it UTF-8?");
}

// libyaml's complaints, put in terms of what the writer most likely did.
#pragma once

#include "base/buffer.h"
#include "document/position.h"

#include <yaml.h>

Position syntax_position(yaml_mark_t mark);
// Refuses the characters that web pages and word processors put in place of YAML's own.
bool syntax_check_characters(Bytes source, Position at, Error *error);
// Both return false.
bool syntax_explain(const yaml_parser_t *yaml, Bytes text, Error *error);
bool syntax_refuse_tag(Position at, Error *error);

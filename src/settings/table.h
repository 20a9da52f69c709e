// The list of settings, and how the text of each is read.
#pragma once

#include "settings/settings.h"

// A value on its way into the settings.
typedef struct SettingValue {
    Arena *arena;
    const char *text;
    const char *folder; // what relative paths start from; NULL: the current folder
} SettingValue;

typedef struct Setting {
    const char *name;     // in the settings file
    const char *variable; // in the environment
    bool (*read)(Settings *settings, SettingValue value);
    const char *expected; // completes "expected ..."
    bool is_list;         // its text is a colon-separated list
} Setting;

// Ends with an empty one.
extern const Setting SETTING_TABLE[];

// NULL, with a usage error that suggests a name, if there is no such setting.
const Setting *setting_find(const char *name, Error *error);
// The error doesn't say where the value came from.
bool setting_apply(const Setting *setting, Settings *settings, SettingValue value, Error *error);

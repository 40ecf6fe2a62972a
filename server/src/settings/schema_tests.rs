//! The schema and [`Layer`] agree. What `Layer` knows is read from its complaints about what it does not.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::suggestion::Unknown;
use super::{Layer, SCHEMA};

/// Puts a value in its place in a whole file.
type Place<'a> = &'a dyn Fn(Value) -> Value;

fn known_in_place_of(settings: Value) -> BTreeSet<String> {
    let complaint = Layer::deserialize(settings).err().map(|error| error.to_string()).unwrap_or_default();
    Unknown::parse(&complaint).into_iter().flat_map(|unknown| unknown.known).map(String::from).collect()
}

fn compare(root: &Value, schema: &Value, place: Place<'_>) {
    if let Some(reference) = schema["$ref"].as_str() {
        return compare(root, root.pointer(&reference[1..]).unwrap(), place);
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().for_each(|choice| compare(root, choice, place));
    }
    let at = place(json!("?"));
    let values = schema["enum"].as_array().into_iter().flatten().map(|value| value.as_str().unwrap().to_owned());
    let values: BTreeSet<_> = values.collect();
    if schema["type"] != "array" {
        assert_eq!(values, known_in_place_of(at.clone()), "the values at {at}");
    }

    let properties = schema["properties"].as_object().cloned().unwrap_or_default();
    let mut keys = known_in_place_of(place(json!({ "?": 0 })));
    // To serde, a table's one key may also name a value of an enum.
    keys.retain(|key| !values.contains(key));
    // The top level and an override are one type, and each refuses the other's key after parsing.
    keys.remove(if schema == root { "paths" } else { "override" });
    assert_eq!(properties.keys().cloned().collect::<BTreeSet<_>>(), keys, "the keys at {at}");
    assert_eq!(schema["additionalProperties"] == false, !keys.is_empty(), "other keys at {at}");

    if let Some(default) = schema.get("default") {
        Layer::deserialize(place(default.clone())).unwrap();
    }
    if let Some(items) = schema.get("items") {
        compare(root, items, &|value| place(json!([value])));
    }
    for (key, property) in &properties {
        compare(root, property, &|value| place(json!({ key: value })));
    }
}

#[test]
fn the_schema_has_just_the_keys_and_values_of_the_settings() {
    let schema = serde_json::from_str(SCHEMA).unwrap();
    compare(&schema, &schema, &|value| value);
}

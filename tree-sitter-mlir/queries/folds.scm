[
  (region)
  (block)
  (dictionary)
  (bracket_list)
  (dense_attribute)
  (attribute_alias_definition)
  (type_alias_definition)
  (file_metadata)
] @fold

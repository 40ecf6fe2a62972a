; Each pattern has Neovim's capture and Helix's.

[
  (region)
  (dictionary)
  (paren_list)
  (bracket_list)
  (angle_list)
  (operand_list)
  (block_arguments)
  (file_metadata)
] @indent.begin @indent

["}" ")" "]" ">" "#-}"] @indent.branch @indent.end @outdent

; A label stands level with the op that owns its region.
(region (block label: (block_label) @indent.branch @outdent))

(comment) @indent.auto

-- The API's rule for ids. Letters are matched by block, so that the answer is the same in any locale.
create or replace function breakwater.is_id(id text) returns boolean language sql immutable parallel safe
return length(id) between 1 and 255 and id not in ('.', '..') and id collate "C" !~
  '[^A-Za-z0-9_.\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u167f\u1681-\u1fff\u2c00-\u2dff\u3005-\u3007\u3040-\ud7ff\uf900-\ufdff\ufe70-\ufefc\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uffdc\U00010000-\U0001cfff\U0001e000-\U0001efff\U00020000-\U0003ffff-]';

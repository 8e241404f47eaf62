-- A shop's own trigger calls breakwater.invalidate() under the role that wrote. This lets any role name what is in the
-- schema, and grants nothing on its tables.
grant usage on schema breakwater to public;

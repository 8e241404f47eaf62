type Fields = Record<string, unknown>;

export interface RowChange {
  path: string[];
  /** By column. Null if the row was not there. */
  before: Fields | null;
  after: Fields | null;
}

/** Folds the changes of one request, oldest first, into two pictures of its target. Other rows nest by their path. */
export function beforeAndAfter(target: string, changes: RowChange[]): Pick<RowChange, 'before' | 'after'> {
  const rows = new Map<string, RowChange>();
  for (const change of changes) {
    const earlier = rows.get(change.path.join('/'));
    rows.set(change.path.join('/'), earlier === undefined ? change : combine(earlier, change));
  }
  const base = target.split('/');
  const picture = (side: 'before' | 'after'): Fields | null => {
    let root: Fields | null = null;
    for (const { path, [side]: columns } of rows.values()) {
      if (columns === null) continue;
      root ??= newFields();
      const isUnderTarget = base.every((part, index) => part === path[index]);
      const parent = path.slice(isUnderTarget ? base.length : 0).reduce(child, root);
      for (const [column, value] of Object.entries(columns)) parent[camelCase(column)] = value;
    }
    return root;
  };
  return { before: picture('before'), after: picture('after') };
}

function combine(first: RowChange, last: RowChange): RowChange {
  return {
    path: first.path,
    before: first.before && { ...last.before, ...first.before },
    after: last.after && { ...first.after, ...last.after },
  };
}

function child(parent: Fields, name: string): Fields {
  parent[name] ??= newFields();
  return parent[name] as Fields;
}

/** With no prototype, since a product may well be called `constructor`. */
function newFields(): Fields {
  return Object.create(null);
}

function camelCase(column: string): string {
  return column.replace(/_(.)/g, (_match, letter: string) => letter.toUpperCase());
}

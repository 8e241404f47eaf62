import * as z from 'zod';
import { Id, Name } from '../../../../shared/runtime/fields.ts';
import { toPage } from '../../../../shared/runtime/pages.ts';
import { isBuiltIn } from '../../../../shared/storefront/leaderboards/boards.ts';
import {
  Entry,
  MAX_MEMBERS,
  type Scored as Ranked,
  Score,
  type Scoring,
  Standing,
} from '../../../../shared/storefront/leaderboards/leaderboards.ts';
import { hasKey } from '../../../http/callers.ts';
import { IdempotencyHeaders, KEY_REUSED, NumberedPage, pageOf, replayHeaders } from '../../../http/fields.ts';
import { type Call, type RouteSpec, route } from '../../../http/route.ts';
import { publicCaching } from '../fields.ts';

export const tag = 'Leaderboards';
const BOARD = '/v1/leaderboards/{board}';
const MEMBER = '/v1/leaderboards/{board}/members/{member}';
const ORDER = "Highest score first; equal scores in the order of the members' UTF-8 bytes.";

const SCORE_PROBLEMS = {
  board_full: [409, `A board has ${MAX_MEMBERS} members at most.`],
  score_too_large: [409, 'The sum would be beyond ±(2^53 − 1).'],
  ...KEY_REUSED,
} as const;

const Scored = z.object({ rank: z.int().nullable(), member: Name, score: Score.nullable() }) as z.ZodType<Ranked>;

const OwnBoard = z.object({ board: Id.refine((board) => !isBuiltIn(board), 'is built in, and can only be read') });
const OwnMember = OwnBoard.extend({ member: Name });

function answer({ json, refuse }: Call<RouteSpec & { problems: typeof SCORE_PROBLEMS }>, scoring: Scoring): Response {
  return 'entry' in scoring ? json(200, scoring.entry, replayHeaders(scoring.outcome)) : refuse(scoring.outcome);
}

export const top = route(
  {
    method: 'get',
    path: BOARD,
    summary: 'List a board from the top',
    description: `${ORDER} \`best-sellers\` and \`most-liked\` are built in. Any other needs a key until it is made public.`,
    access: 'public',
    params: z.object({ board: Id }),
    query: NumberedPage,
    replies: { 200: pageOf(Entry) },
    problems: { not_found: [404, 'There is no such public board.'] },
  },
  async ({ services, caller, params, query, json, refuse }) => {
    const skipped = Math.min(Number(query.cursor ?? 0), MAX_MEMBERS);
    const view = { board: params.board, seesPrivate: hasKey(caller) };
    const entries = await services.storefront.leaderboards.top(view, query.limit + 1, skipped);
    if (entries === undefined) return refuse('not_found');
    const rows = entries.map((item, index) => ({ item, cursor: String(skipped + index + 1) }));
    return json(200, toPage(rows, query.limit), publicCaching(caller));
  },
);

export const standing = route(
  {
    method: 'get',
    path: MEMBER,
    summary: "Read a member's rank and neighbours",
    description: ORDER,
    access: 'public',
    params: z.object({ board: Id, member: Name }),
    query: z.object({
      around: z.coerce.number().int().min(0).max(50).default(2).meta({ description: 'Neighbours on each side.' }),
    }),
    replies: { 200: Standing },
    problems: { not_found: [404, 'The member is not on the board, or the board needs a key.'] },
  },
  async ({ services, caller, params, query, json, refuse }) => {
    const view = { board: params.board, seesPrivate: hasKey(caller) };
    const found = await services.storefront.leaderboards.standing(view, params.member, query.around);
    return found === undefined ? refuse('not_found') : json(200, found, publicCaching(caller));
  },
);

const scoring = {
  access: 'server',
  params: OwnMember,
  replies: { 200: Scored },
  problems: SCORE_PROBLEMS,
} as const;

export const setScore = route(
  { ...scoring, method: 'put', path: MEMBER, summary: "Set a member's score", body: z.strictObject({ score: Score }) },
  async (call) => {
    const { services, params, body } = call;
    return answer(call, await services.storefront.leaderboards.set(params.board, params.member, body.score));
  },
);

export const addToScore = route(
  {
    ...scoring,
    method: 'post',
    path: '/v1/leaderboards/{board}/members/{member}/add',
    summary: "Add to a member's score",
    description: 'A new member starts from 0. A replay gives null for a member who has since been removed.',
    headers: IdempotencyHeaders,
    body: z.strictObject({ delta: Score }),
  },
  async (call) => {
    const { services, params, headers, body } = call;
    const { leaderboards } = services.storefront;
    return answer(call, await leaderboards.add(params.board, params.member, body.delta, headers['Idempotency-Key']));
  },
);

const removing = { method: 'delete', access: 'server', replies: { 204: null } } as const;

export const removeMember = route(
  { ...removing, path: MEMBER, summary: 'Remove a member', params: OwnMember },
  ({ services, params }) => services.storefront.leaderboards.remove(params.board, params.member),
);

export const deleteBoard = route(
  { ...removing, path: BOARD, summary: 'Delete a board', params: OwnBoard },
  ({ services, params }) => services.storefront.leaderboards.delete(params.board),
);

const Visibility = z.strictObject({ public: z.boolean() });

export const setVisibility = route(
  {
    method: 'put',
    path: BOARD,
    summary: 'Make a board public or private',
    description: 'Anyone can read the members of a public board. A board needs no set-up to take scores.',
    access: 'server',
    params: OwnBoard,
    body: Visibility,
    replies: { 200: Visibility },
  },
  async ({ services, params, body }) => {
    await services.storefront.leaderboards.setPublic(params.board, body.public);
    return body;
  },
);

export const rebuild = route(
  {
    method: 'post',
    path: '/v1/admin/leaderboards/best-sellers/rebuild',
    summary: 'Recount best sellers from the orders',
    access: 'admin',
    replies: { 200: z.object({ position: z.string(), productsChanged: z.int() }) },
  },
  ({ services }) => services.storefront.bestSellers.rebuild(),
);

#include "base/timestamp.h"
#include "store/internal.h"
#include "store/summary.h"

/* One row per user and problem, best user first. Ties in score and problems solved go to whoever
 * handed in their last first AC sooner. */
static const char standings_sql[] =
    "WITH tried AS ("
    "  SELECT user, problem, sum(count) AS tries, max(iif(scored, score, NULL)) AS score,"
    "   (SELECT min(id) FROM records INDEXED BY records_accepted WHERE user = o.user"
    "     AND problem = o.problem AND verdict = 'AC' AND current) AS id"
    "  FROM outcomes o WHERE count > 0 GROUP BY user, problem),"
    " cells AS MATERIALIZED ("
    "  SELECT *, (SELECT received FROM submissions WHERE id = tried.id) AS solved_at FROM tried),"
    " users AS MATERIALIZED ("
    "  SELECT user, count(id) AS solved, round(total(score), 9) AS points,"
    "   rank() OVER (ORDER BY round(total(score), 9) DESC, count(id) DESC, max(solved_at)) AS place"
    "  FROM cells GROUP BY user)"
    " SELECT user, place, solved, points, problem, tries, score, id, solved_at"
    " FROM cells JOIN users USING (user) ORDER BY place, user, problem";

static json_t *read_cell(sqlite3_stmt *row)
{
    bool solved = sqlite3_column_type(row, 7) != SQLITE_NULL;
    json_t *cell = json_pack("{sI sb}", "tries", sqlite3_column_int64(row, 5), "solved", solved);
    if (sqlite3_column_type(row, 6) != SQLITE_NULL)
        json_object_set_new(cell, "score", json_real(sqlite3_column_double(row, 6)));
    if (solved) {
        struct timestamp solved_at = timestamp_format(sqlite3_column_int64(row, 8));
        json_object_set_new(cell, "submission", json_integer(sqlite3_column_int64(row, 7)));
        json_object_set_new(cell, "solved_at", json_string(solved_at.text));
    }
    return cell;
}

static json_t *read_users(struct db *db)
{
    json_t *users = json_array(), *user = NULL;
    cleanup_rows sqlite3_stmt *rows = db_query(db, standings_sql, "");
    while (db_next(db, rows)) {
        if (!user || !g_str_equal(record_text(user, "user"), db_text(rows, 0))) {
            user = json_pack("{si ss si sf s{}}", "rank", sqlite3_column_int(rows, 1), "user",
                             db_text(rows, 0), "solved", sqlite3_column_int(rows, 2), "score",
                             sqlite3_column_double(rows, 3), "problems");
            json_array_append_new(users, user);
        }
        json_object_set_new(json_object_get(user, "problems"), db_text(rows, 4), read_cell(rows));
    }
    return users;
}

static json_t *read_problems(struct db *db)
{
    json_t *problems = json_array();
    cleanup_rows sqlite3_stmt *rows = db_query(
        db, "SELECT problem, max(scored) FROM outcomes WHERE count > 0 GROUP BY 1 ORDER BY 1", "");
    while (db_next(db, rows))
        json_array_append_new(problems, json_pack("{ss sb}", "id", db_text(rows, 0), "scored",
                                                  sqlite3_column_int(rows, 1)));
    return problems;
}

int store_standings(struct store *store, json_t **ret_standings, struct error *err)
{
    db_begin(&store->db);
    json_auto_t *standings = json_pack("{so so}", "problems", read_problems(&store->db), "users",
                                       read_users(&store->db));
    int r = db_end(&store->db, err);
    if (r >= 0)
        *ret_standings = g_steal_pointer(&standings);
    return r;
}

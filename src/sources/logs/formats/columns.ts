/** What each thing is called in the warehouses' histories and in people's own tables, best first. */
export const COLUMNS = {
  text: "query_text statement_text sql_text querytxt query_sql_text query_string sql_fulltext sql_query sql_statement query_sql raw_sql sql query statement command argument text",
  time: "start_time query_start_time starttime query_start_time_ms start_timestamp started_at query_start creation_time event_time executed_at execution_date query_time timestamp log_time datetime created_at created submit_time ts time end_time query_date date",
  id: "query_id statement_id job_id query_execution_id",
  user: "user_name username usename rolname executed_by user_email user login_name principal user_id userid",
  session: "session_id connection_id session thread_id pid",
  database:
    "database_name catalog_name default_database current_database database dbname datname db_name catalog db",
  schema: "schema_name default_schema current_schema schema",
  status: "execution_status status query_status state success succeeded",
  error: "error_code error_message exception error",
  tag: "query_tag query_label label tag",
  dashboard: "dashboard_id dashboard dashboard_title dashboard_name",
  count: "calls execution_count executions query_count",
} as const;

/** A csvlog has no header. PostgreSQL 12 writes the first 23 of these, and 13 the first 24. */
export const CSVLOG_COLUMNS: readonly string[] =
  "log_time user_name database_name process_id connection_from session_id session_line_num command_tag session_start_time virtual_transaction_id transaction_id error_severity sql_state_code message detail hint internal_query internal_query_pos context query query_pos location application_name backend_type leader_pid query_id".split(
    " ",
  );

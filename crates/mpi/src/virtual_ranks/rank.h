/* What rank.c gives the rest of a virtual rank. */

extern enum stage { STARTED, INITIALISED, FINALISED } ccopt_rank_stage;

/* Other ranks may run between these two. `peer` is the rank that the call names, or is negative. */
void ccopt_rank_pause(const char *call, int peer, int may_wait);
void ccopt_rank_resume(void);

/* Ends all ranks, with a message. */
_Noreturn void ccopt_rank_abort(int status, const char *format, ...);

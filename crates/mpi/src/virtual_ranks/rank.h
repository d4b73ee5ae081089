/* What rank.c gives the rest of a virtual rank. */

extern enum stage { STARTED, INITIALISED, FINALISED } ccopt_rank_stage;

/* Other ranks may run between these two. */
void ccopt_rank_pause(void);
void ccopt_rank_resume(void);

/* Ends all ranks, with a message. */
_Noreturn void ccopt_rank_abort(int status, const char *format, ...);

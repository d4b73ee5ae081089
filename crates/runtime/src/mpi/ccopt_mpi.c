/* All the MPI calls of the ccopt runtime. Compile it with the cluster's mpicc.
 * MPI's default handler ends the job on any error. */
#define _DEFAULT_SOURCE
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* `Library` in mpi/mod.rs. */
typedef struct {
  MPI_Request *(*open)(int sends, void *buffer, int bytes, int peer, int tag);
  void (*start)(MPI_Request *);
  void (*wait)(MPI_Request *);
  void (*close)(MPI_Request *);
  void (*finish)(void);
  void (*ask)(int peer, int tag, const void *question, int bytes, void *answer, int answer_bytes);
  void (*arrive)(void);
  int (*has_ended)(void);
  int (*hear)(int tag, void *question, int bytes);
  void (*answer)(int peer, const void *answer, int bytes);
} ccopt_mpi;

void ccopt_start_over(const ccopt_mpi *, int rank, int ranks, const char *description,
                      int64_t length);

/* Apart from MPI_COMM_WORLD, which a library of the program may use. */
static MPI_Comm world;
/* For questions, whose tags are 0 and 1, and their answers. */
static MPI_Comm questions;
enum { ANSWER = 2 };
/* The question and its answer, or the barrier, that this rank waits for. */
static MPI_Request awaited[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
static int running, exit_status;
/* A child that the program forks is no rank. */
static pid_t process;

static MPI_Request *open_request(int sends, void *buffer, int bytes, int peer, int tag) {
  MPI_Request *request = malloc(sizeof *request);
  if (sends)
    MPI_Send_init(buffer, bytes, MPI_BYTE, peer, tag, world, request);
  else
    MPI_Recv_init(buffer, bytes, MPI_BYTE, peer, tag, world, request);
  return request;
}

static void start_request(MPI_Request *request) { MPI_Start(request); }

static void wait_request(MPI_Request *request) { MPI_Wait(request, MPI_STATUS_IGNORE); }

static void close_request(MPI_Request *request) {
  MPI_Request_free(request);
  free(request);
}

static void finish(void) {
  running = 0;
  MPI_Finalize();
}

static void ask(int peer, int tag, const void *question, int bytes, void *answer, int answer_bytes) {
  MPI_Irecv(answer, answer_bytes, MPI_BYTE, peer, ANSWER, questions, &awaited[0]);
  MPI_Isend(question, bytes, MPI_BYTE, peer, tag, questions, &awaited[1]);
}

static void arrive(void) { MPI_Ibarrier(questions, &awaited[0]); }

static int has_ended(void) {
  int ended;
  MPI_Status statuses[2];
  MPI_Testall(2, awaited, &ended, statuses);
  return ended;
}

/* Gives the rank that asks, or -1 if none does. */
static int hear(int tag, void *question, int bytes) {
  int found;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, tag, questions, &found, &status);
  if (!found)
    return -1;
  MPI_Recv(question, bytes, MPI_BYTE, status.MPI_SOURCE, tag, questions, MPI_STATUS_IGNORE);
  return status.MPI_SOURCE;
}

/* The receive was posted before the question, so this cannot deadlock. */
static void answer(int peer, const void *answer, int bytes) {
  MPI_Send(answer, bytes, MPI_BYTE, peer, ANSWER, questions);
}

static void note_status(int status, void *unused) {
  (void)unused;
  exit_status = status;
}

/* A rank that exits alone ends the job. Fortran's buffers are written by now. */
__attribute__((destructor)) static void end_job(void) {
  if (running && getpid() == process) MPI_Abort(MPI_COMM_WORLD, exit_status ? exit_status : 1);
}

void ccopt_mpi_start(const char *description, int64_t length) {
  static const ccopt_mpi library = {open_request, start_request, wait_request, close_request, finish,
                                    ask,          arrive,        has_ended,    hear,          answer};
  int rank, ranks;
  MPI_Init(NULL, NULL);
  running = 1;
  process = getpid();
  on_exit(note_status, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &world);
  MPI_Comm_dup(MPI_COMM_WORLD, &questions);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
  ccopt_start_over(&library, rank, ranks, description, length);
}

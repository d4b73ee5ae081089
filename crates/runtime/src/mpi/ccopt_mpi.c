/* All the MPI calls of the ccopt runtime. Compile it with the cluster's mpicc.
 * MPI's default handler ends the job on any error. */
#define _DEFAULT_SOURCE
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

/* `Library` in mpi/mod.rs. */
typedef struct {
  MPI_Request *(*open)(int sends, void *buffer, int bytes, int peer, int tag);
  void (*start)(MPI_Request *);
  void (*wait)(MPI_Request *);
  void (*close)(MPI_Request *);
  void (*finish)(void);
} ccopt_mpi;

void ccopt_start_over(const ccopt_mpi *, int rank, int ranks, const char *description,
                      int64_t length);

/* Apart from MPI_COMM_WORLD, which a library of the program may use. */
static MPI_Comm world;
static int running, exit_status;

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

static void note_status(int status, void *unused) {
  (void)unused;
  exit_status = status;
}

/* A rank that exits alone ends the job. Fortran's buffers are written by now. */
__attribute__((destructor)) static void end_job(void) {
  if (running)
    MPI_Abort(MPI_COMM_WORLD, exit_status ? exit_status : 1);
}

void ccopt_mpi_start(const char *description, int64_t length) {
  static const ccopt_mpi library = {open_request, start_request, wait_request, close_request, finish};
  int rank, ranks;
  MPI_Init(NULL, NULL);
  running = 1;
  on_exit(note_status, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &world);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
  ccopt_start_over(&library, rank, ranks, description, length);
}

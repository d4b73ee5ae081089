//! Each call's name, effect and parameters. [`Passing`] explains the marks before their names.

use super::{Call, Effect, Passing};
use crate::collective::Collective;
use Collective::*;
use Effect::{
    Abort, Completion, Finalize, Handle, Init, Local, Message, Persistent, Start, Unmodelled, Wait,
};

/// A collective has a twin that starts with `i` and also gives a request.
const UNMODELLED_COLLECTIVES: &[(&str, &str)] = &[
    (
        "alltoallw neighbor_alltoallw",
        "*sendbuf *sendcounts *sdispls *sendtypes +recvbuf *recvcounts *rdispls *recvtypes comm",
    ),
    (
        "neighbor_alltoallv",
        "*sendbuf *sendcounts *sdispls sendtype +recvbuf *recvcounts *rdispls recvtype comm",
    ),
    (
        "neighbor_allgatherv",
        "*sendbuf sendcount sendtype +recvbuf *recvcounts *displs recvtype comm",
    ),
];

const COLLECTIVES: &[(Collective, &str, &str)] = &[
    (Barrier, "barrier", "comm"),
    (Broadcast, "bcast", "+buffer count datatype root comm"),
    (
        Reduce,
        "reduce",
        "*sendbuf +recvbuf count datatype op root comm",
    ),
    (
        AllReduce,
        "allreduce",
        "*sendbuf +recvbuf count datatype op comm",
    ),
    (
        Scan,
        "scan exscan",
        "*sendbuf +recvbuf count datatype op comm",
    ),
    (
        ReduceScatter,
        "reduce_scatter",
        "*sendbuf +recvbuf *recvcounts datatype op comm",
    ),
    (
        ReduceScatter,
        "reduce_scatter_block",
        "*sendbuf +recvbuf recvcount datatype op comm",
    ),
    (
        Gather,
        "gather",
        "*sendbuf sendcount sendtype +recvbuf recvcount recvtype root comm",
    ),
    (
        Gather,
        "gatherv",
        "*sendbuf sendcount sendtype +recvbuf *recvcounts *displs recvtype root comm",
    ),
    (
        Scatter,
        "scatter",
        "*sendbuf sendcount sendtype +recvbuf recvcount recvtype root comm",
    ),
    (
        Scatter,
        "scatterv",
        "*sendbuf *sendcounts *displs sendtype +recvbuf recvcount recvtype root comm",
    ),
    (
        AllGather,
        "allgather",
        "*sendbuf sendcount sendtype +recvbuf recvcount recvtype comm",
    ),
    (
        AllGather,
        "allgatherv",
        "*sendbuf sendcount sendtype +recvbuf *recvcounts *displs recvtype comm",
    ),
    (
        AllToAll,
        "alltoall",
        "*sendbuf sendcount sendtype +recvbuf recvcount recvtype comm",
    ),
    (
        AllToAll,
        "alltoallv",
        "*sendbuf *sendcounts *sdispls sendtype +recvbuf *recvcounts *rdispls recvtype comm",
    ),
    (
        Neighbours,
        "neighbor_alltoall neighbor_allgather",
        "*sendbuf sendcount sendtype +recvbuf recvcount recvtype comm",
    ),
];

const OTHERS: &[(Effect, &str, &str)] = &[
    (
        Message,
        "send bsend ssend rsend",
        "*buf count datatype dest tag comm",
    ),
    (
        Message,
        "isend ibsend issend irsend",
        "*buf count datatype dest tag comm >request",
    ),
    (
        Message,
        "recv",
        "+buf count datatype source tag comm >status",
    ),
    (
        Message,
        "irecv",
        "+buf count datatype source tag comm >request",
    ),
    (
        Message,
        "sendrecv",
        "*sendbuf sendcount sendtype dest sendtag +recvbuf recvcount recvtype source recvtag comm \
         >status",
    ),
    (
        Message,
        "sendrecv_replace",
        "+buf count datatype dest sendtag source recvtag comm >status",
    ),
    (
        Persistent,
        "send_init bsend_init ssend_init rsend_init",
        "*buf count datatype dest tag comm >request",
    ),
    (
        Persistent,
        "recv_init",
        "+buf count datatype source tag comm >request",
    ),
    (Start, "start", "&request"),
    (Start, "startall", "count *array_of_requests"),
    (Wait, "wait", "&request >status"),
    (
        Wait,
        "waitall",
        "count *array_of_requests +array_of_statuses",
    ),
    (
        Completion,
        "waitany",
        "count *array_of_requests >index >status",
    ),
    (
        Completion,
        "waitsome testsome",
        "incount *array_of_requests >outcount +array_of_indices +array_of_statuses",
    ),
    (Completion, "test", "&request >flag >status"),
    (
        Completion,
        "testall",
        "count *array_of_requests >flag +array_of_statuses",
    ),
    (
        Completion,
        "testany",
        "count *array_of_requests >index >flag >status",
    ),
    (Local, "probe", "source tag comm >status"),
    (Local, "iprobe", "source tag comm >flag >status"),
    (Local, "get_count get_elements", "&status datatype >count"),
    (Local, "cancel", "&request"),
    (Local, "request_free", ">request"),
    (Local, "comm_free", ">comm"),
    (Local, "group_free", ">group"),
    (Local, "type_commit", "&datatype"),
    (Local, "type_free", ">datatype"),
    (Local, "op_free", ">op"),
    (Local, "info_free", ">info"),
    (Local, "errhandler_free", ">errhandler"),
    (Local, "info_create", ">info"),
    (Local, "info_dup", "info >newinfo"),
    (Local, "info_set", "info $key $value"),
    (Local, "info_delete", "info $key"),
    (Local, "info_get_nkeys", "info >nkeys"),
    (Local, "comm_set_name", "comm $comm_name"),
    (Local, "type_set_name", "datatype $type_name"),
    (Local, "comm_get_name", "comm +name >resultlen"),
    (Local, "comm_set_info", "comm info"),
    (
        Local,
        "comm_get_attr attr_get",
        "comm comm_keyval +attribute_val >flag",
    ),
    (
        Local,
        "comm_get_errhandler errhandler_get",
        "comm >errhandler",
    ),
    (Local, "comm_test_inter", "comm >flag"),
    (Local, "comm_remote_size", "comm >size"),
    (Local, "topo_test", "comm >kind"),
    (Local, "group_compare", "group1 group2 >result"),
    (Local, "error_class", "errorcode >errorclass"),
    (Local, "is_thread_main", ">flag"),
    (Local, "test_cancelled", "&status >flag"),
    (Local, "request_get_status", "request >flag >status"),
    (Local, "type_get_true_extent", "datatype >lb >extent"),
    (Local, "type_extent", "datatype >extent"),
    (
        Local,
        "type_create_f90_real type_create_f90_complex",
        "p r >newtype",
    ),
    (Local, "type_create_f90_integer", "r >newtype"),
    (Local, "reduce_local", "*inbuf +inoutbuf count datatype op"),
    (
        Unmodelled,
        "put",
        "*origin_addr origin_count origin_datatype target_rank target_disp target_count target_datatype win",
    ),
    (
        Unmodelled,
        "get",
        "+origin_addr origin_count origin_datatype target_rank target_disp target_count target_datatype win",
    ),
    (
        Unmodelled,
        "accumulate",
        "*origin_addr origin_count origin_datatype target_rank target_disp target_count target_datatype op win",
    ),
    (
        Unmodelled,
        "rput",
        "*origin_addr origin_count origin_datatype target_rank target_disp target_count target_datatype win >request",
    ),
    (
        Unmodelled,
        "rget",
        "+origin_addr origin_count origin_datatype target_rank target_disp target_count target_datatype win >request",
    ),
    (
        Unmodelled,
        "raccumulate",
        "*origin_addr origin_count origin_datatype target_rank target_disp target_count target_datatype op win >request",
    ),
    (
        Unmodelled,
        "win_create",
        "*base size disp_unit info comm >win",
    ),
    (Unmodelled, "win_fence win_lock_all", "assert win"),
    (Unmodelled, "file_open", "comm $filename amode info >fh"),
    (Unmodelled, "file_delete", "$filename info"),
    (
        Unmodelled,
        "file_set_view",
        "fh disp etype filetype $datarep info",
    ),
    (
        Unmodelled,
        "file_write file_write_all",
        "fh *buf count datatype >status",
    ),
    (
        Unmodelled,
        "file_read file_read_all",
        "fh +buf count datatype >status",
    ),
    (
        Unmodelled,
        "file_write_at file_write_at_all",
        "fh offset *buf count datatype >status",
    ),
    (
        Unmodelled,
        "file_read_at file_read_at_all",
        "fh offset +buf count datatype >status",
    ),
    (Local, "op_create", "*user_fn commute >op"),
    (
        Local,
        "comm_set_errhandler errhandler_set",
        "comm errhandler",
    ),
    (Local, "comm_compare", "comm1 comm2 >result"),
    (Local, "initialized finalized", ">flag"),
    (Local, "query_thread", ">provided"),
    (Local, "get_version", ">version >subversion"),
    (
        Local,
        "get_processor_name get_library_version",
        "+name >resultlen",
    ),
    (Local, "error_string", "errorcode +string >resultlen"),
    (Local, "get_address address", "*location >address"),
    (Local, "type_get_extent", "datatype >lb >extent"),
    (Local, "buffer_attach", "*buffer size"),
    (Local, "buffer_detach", "+buffer_addr >size"),
    (
        Local,
        "pack",
        "*inbuf incount datatype +outbuf outsize >position comm",
    ),
    (
        Local,
        "unpack",
        "*inbuf insize >position +outbuf outcount datatype comm",
    ),
    (Local, "pack_size", "incount datatype comm >size"),
    (Local, "alloc_mem", "bytes info +baseptr"),
    (Local, "free_mem", "*base"),
    (Local, "type_size_x", "datatype +wide_size"),
    (
        Local,
        "group_union group_intersection group_difference",
        "group1 group2 >newgroup",
    ),
    (
        Local,
        "group_range_incl group_range_excl",
        "group n *ranges >newgroup",
    ),
    (Local, "comm_remote_group", "comm >group"),
    (Local, "win_get_group", "win >group"),
    (Local, "win_get_attr", "win win_keyval +attribute_val >flag"),
    (Local, "win_set_errhandler", "win errhandler"),
    (Local, "graph_neighbors_count", "comm rank >nneighbors"),
    (
        Local,
        "graph_neighbors",
        "comm rank maxneighbors +neighbors",
    ),
    (
        Local,
        "dist_graph_neighbors_count",
        "comm >indegree >outdegree >weighted",
    ),
    (
        Local,
        "type_create_hindexed_block",
        "count blocklength *array_of_displacements oldtype >newtype",
    ),
    (Unmodelled, "comm_dup_with_info", "comm info >newcomm"),
    (
        Unmodelled,
        "intercomm_create",
        "local_comm local_leader peer_comm remote_leader tag >newintercomm",
    ),
    (
        Unmodelled,
        "intercomm_merge",
        "intercomm high >newintracomm",
    ),
    (
        Unmodelled,
        "graph_create",
        "comm_old nnodes *index *edges reorder >comm_graph",
    ),
    (
        Unmodelled,
        "dist_graph_create_adjacent",
        "comm_old indegree *sources *sourceweights outdegree *destinations *destweights info reorder >comm_dist_graph",
    ),
    (Unmodelled, "mprobe", "source tag comm >message >status"),
    (
        Unmodelled,
        "improbe",
        "source tag comm >flag >message >status",
    ),
    (Unmodelled, "mrecv", "+buf count datatype &message >status"),
    (
        Unmodelled,
        "win_allocate",
        "size disp_unit info comm +baseptr >win",
    ),
    (Unmodelled, "win_create_dynamic", "info comm >win"),
    (Unmodelled, "win_attach", "win *base size"),
    (Unmodelled, "win_detach", "win *base"),
    (Unmodelled, "win_free", ">win"),
    (Unmodelled, "win_post win_start", "group assert win"),
    (
        Unmodelled,
        "win_complete win_wait win_unlock_all win_flush_all win_flush_local_all win_sync",
        "win",
    ),
    (Unmodelled, "win_test", "win >flag"),
    (Unmodelled, "win_lock", "lock_type rank assert win"),
    (
        Unmodelled,
        "win_unlock win_flush win_flush_local",
        "rank win",
    ),
    (
        Unmodelled,
        "get_accumulate",
        "*origin_addr origin_count origin_datatype +result_addr result_count result_datatype target_rank target_disp target_count target_datatype op win",
    ),
    (
        Unmodelled,
        "rget_accumulate",
        "*origin_addr origin_count origin_datatype +result_addr result_count result_datatype target_rank target_disp target_count target_datatype op win >request",
    ),
    (
        Unmodelled,
        "fetch_and_op",
        "*origin_addr +result_addr datatype target_rank target_disp op win",
    ),
    (
        Unmodelled,
        "compare_and_swap",
        "*origin_addr *compare_addr +result_addr datatype target_rank target_disp win",
    ),
    (Handle, "comm_rank", "comm >rank"),
    (Handle, "comm_size", "comm >size"),
    (Handle, "comm_dup", "comm >newcomm"),
    (Handle, "comm_split", "comm color key >newcomm"),
    (
        Handle,
        "comm_split_type",
        "comm split_type key info >newcomm",
    ),
    (Handle, "comm_create", "comm group >newcomm"),
    (Handle, "comm_create_group", "comm group tag >newcomm"),
    (Handle, "comm_group", "comm >group"),
    (Handle, "group_rank", "group >rank"),
    (Handle, "group_size", "group >size"),
    (Handle, "group_incl group_excl", "group n *ranks >newgroup"),
    (
        Handle,
        "group_translate_ranks",
        "group1 n *ranks1 group2 +ranks2",
    ),
    (Handle, "dims_create", "nnodes ndims +dims"),
    (
        Handle,
        "cart_create",
        "comm_old ndims *dims *periods reorder >comm_cart",
    ),
    (Handle, "cart_sub", "comm *remain_dims >newcomm"),
    (
        Handle,
        "cart_shift",
        "comm direction disp >rank_source >rank_dest",
    ),
    (Handle, "cart_coords", "comm rank maxdims +coords"),
    (Handle, "cart_rank", "comm *coords >rank"),
    (Handle, "cart_get", "comm maxdims +dims +periods +coords"),
    (Handle, "cartdim_get", "comm >ndims"),
    (Handle, "type_size", "datatype >size"),
    (Handle, "type_dup", "oldtype >newtype"),
    (Handle, "type_create_resized", "oldtype lb extent >newtype"),
    (Handle, "type_contiguous", "count oldtype >newtype"),
    (
        Handle,
        "type_vector type_create_hvector type_hvector",
        "count blocklength stride oldtype >newtype",
    ),
    (
        Handle,
        "type_indexed type_create_hindexed type_hindexed",
        "count *array_of_blocklengths *array_of_displacements oldtype >newtype",
    ),
    (
        Handle,
        "type_create_indexed_block",
        "count blocklength *array_of_displacements oldtype >newtype",
    ),
    (
        Handle,
        "type_create_struct type_struct",
        "count *array_of_blocklengths *array_of_displacements *array_of_types >newtype",
    ),
    (
        Handle,
        "type_create_subarray",
        "ndims *array_of_sizes *array_of_subsizes *array_of_starts order oldtype >newtype",
    ),
    (Init, "init", ""),
    (Init, "init_thread", "required >provided"),
    (Finalize, "finalize", ""),
    (Abort, "abort", "comm errorcode"),
];

pub(super) static CALLS: std::sync::LazyLock<Vec<Call>> = std::sync::LazyLock::new(|| {
    let mut calls = Vec::new();
    for &(effect, names, parameters) in OTHERS {
        calls.extend(
            names
                .split(' ')
                .map(|name| Call::new(name, effect, parameters)),
        );
    }
    let modelled = COLLECTIVES
        .iter()
        .map(|own| (Effect::Collective(own.0), own.1, own.2));
    let unmodelled = UNMODELLED_COLLECTIVES
        .iter()
        .map(|own| (Unmodelled, own.0, own.1));
    for (effect, names, parameters) in modelled.chain(unmodelled) {
        for name in names.split(' ') {
            let mut twin = Call::new(&format!("i{name}"), effect, parameters);
            twin.parameters.push((Passing::Out, "request"));
            calls.extend([Call::new(name, effect, parameters), twin]);
        }
    }
    calls
});

//! Pattern files, as people, spreadsheets and numerical libraries write them.

use ccopt_network::{Network, PatternFile};

type Triples = Vec<(u32, u32, u64)>;

fn read(text: impl AsRef<[u8]>) -> Result<PatternFile, String> {
    let network = Network::load("mesh:8,failed=6-7").unwrap();
    PatternFile::parse("p", text.as_ref(), &network).map_err(|error| error.to_string())
}

fn phases(text: impl AsRef<[u8]>) -> Vec<(u64, Triples)> {
    let phases = read(text).unwrap().phases.into_iter().map(|phase| {
        let connections = phase.pattern.connections().iter();
        let triples = connections.map(|c| (c.src.0, c.dst.0, c.bytes));
        (phase.repeat, triples.collect())
    });
    phases.collect()
}

#[test]
fn every_way_of_saving_gives_the_same_pattern() {
    let expected = [(1, vec![(0, 1, 1024), (2, 0, 64)])];
    for text in [
        "0,1,1024\n2,0,64",
        "0,1,1000\n5,5,9\n2,0\n0,1,24\n",
        "\u{feff}src,dst,bytes\r\n0,1,1024\r\n2,0,64\r\n,,\r\n\r\n",
        "SRC;DST;Bytes\r0;1;1.024\r2;0;64,00\r",
        "sep=;\n0;1;1 024\n2;0;64\n",
        "Halo, from left to right,,\nRanks,8,\n,,\nsrc,dst,bytes\n0,1,\"1,024\"\n2,0,64.0\n",
        "\"src\", \"dst\", \"bytes\"\n 0, 1, \"1024\"\n 2, 0, 64\n",
        "Size (bytes)\tDestination\tSource rank\tNote\n1024\t1\t0\t\"two\nlines\"\n64\t0\t2\n",
        ",src,dst,bytes\n0,0,1,1KiB\n1,2,0,64 B\n",
        ",0,1,1024,\n,2,0,64,\n",
        "# from src to dst\n  0   1  1024\n# the way back\n  2   0    64\n",
        "# dst src bytes\n1.000e+00 0.000e+00 1.024e+03\n0.000e+00 2.000e+00 6.4E+01\n",
        "src,dst,bytes\n0,1,1024\nsrc,dst,bytes\n2,0,64\n",
        "%%MatrixMarket matrix coordinate integer general\n% note\n\n3 3 2\n1 2 1024\n3 1 64\n",
        "%%matrixmarket MATRIX array real general\r\n3 2\r\n0\r\n0\r\n64.0\r\n1.024e3\r\n0\r\n0\r\n",
    ] {
        assert_eq!(phases(text), expected, "{text}");
    }
    let utf16 = "\u{feff}src\tdst\tbytes\r\n0\t1\t1024\r\n2\t0\t64\r\n".encode_utf16();
    let utf16: Vec<_> = utf16.flat_map(u16::to_le_bytes).collect();
    assert_eq!(phases(utf16), expected);
}

#[test]
fn a_symmetric_matrix_sends_both_ways() {
    let expected = [(1, vec![(0, 2, 64), (2, 0, 64)])];
    let sparse = "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n3 1\n2 2\n";
    assert_eq!(phases(sparse), expected);
    let dense = "%%MatrixMarket matrix array integer symmetric\n3 3\n0\n0\n64\n5\n0\n5\n";
    assert_eq!(phases(dense), expected);
}

#[test]
fn rows_gather_into_phases() {
    let named = "phase,repeat,src,dst\nhalo,100,0,1\n,,1,0\nHalo,100,1,2\nsum,,2,0\n";
    let halo = vec![(0, 1, 64), (1, 0, 64), (1, 2, 64)];
    assert_eq!(phases(named), [(100, halo), (1, vec![(2, 0, 64)])]);
    let numbered = read("src,dst,phase\n0,1,10\n\n1,2,9\n").unwrap().phases;
    let order: Vec<_> = numbered
        .iter()
        .map(|p| (p.name.as_deref(), p.line))
        .collect();
    assert_eq!(order, [(Some("9"), 4), (Some("10"), 2)]);
    assert_eq!(phases("src,dst\n"), [(1, vec![])]);
}

#[test]
fn what_is_left_out_gets_a_warning() {
    let warnings = |text| read(text).unwrap().warnings;
    assert_eq!(
        warnings("A ring\n0,1\n"),
        ["p:1: `A ring` is taken as a title"]
    );
    assert!(warnings("src,dst,bytes,n\n0,1,8,9\n")[0].starts_with("p:1: column `n` is ignored"));
}

#[test]
fn an_error_names_its_line_and_cause() {
    let matrix = |body| format!("%%MatrixMarket matrix coordinate real general\n{body}");
    for (text, message) in [
        ("0,1\n\n\n1,8\n".into(), "p:4: rank 8 is outside mesh:8"),
        (
            "src,dst\r\n0,1\r\n\r\n-1,2\r\n".into(),
            "p:4: the source rank `-1` is negative",
        ),
        ("0,1,4\r1,2,-4\r".into(), "p:2: the size `-4` is negative"),
        (
            "0,1\n0,7\n".into(),
            "p:2: node 7 is unreachable from node 0",
        ),
        ("0,1\n2\n".into(), "p:2: the destination rank is missing"),
        (
            "0,1\nTotal,9\n".into(),
            "p:2: the source rank `Total` is not a whole",
        ),
        (
            "0,1\n#REF!,2\n".into(),
            "p:2: the source rank `#REF!` is not a whole",
        ),
        ("#DIV/0!,1\n0,1\n".into(), "p:1: expected src,dst[,bytes]"),
        ("0,x,4\n0,1,4\n".into(), "p:1: expected src,dst[,bytes]"),
        ("a,b\n0,1\n".into(), "p:1: expected src,dst[,bytes]"),
        ("0,1,1.5\n".into(), "p:1: the size `1.5` is not a whole"),
        ("0,1,1e30\n".into(), "p:1: the size `1e30` is too large"),
        ("0,1,1,024\n".into(), "p:1: the cell `024` is in no column"),
        (
            "0;1;2.000\n".into(),
            "p:1: the size `2.000` could be 2 or 2000",
        ),
        ("src,dst,bytes\n0,1\n".into(), "p:2: the size is missing"),
        (
            "src,dst,size (MB)\n".into(),
            "p:1: column `size (MB)` must count bytes",
        ),
        (
            "src,dst,weight\n0,1,5\n".into(),
            "p:2: column `weight` is unknown",
        ),
        (
            "src,dst,to\n".into(),
            "p:1: columns `dst` and `to` mean the same",
        ),
        (
            "src,dst,repeat\n0,1,0\n".into(),
            "p:2: the repeat count must be at least 1",
        ),
        (
            "src,dst,repeat\n0,1,2\n1,0,3\n".into(),
            "p:3: the repeat count 3 differs",
        ),
        ("\n".into(), "p:1: the file has no connections"),
        ("PK\x03\x04\0".into(), "p:1: this is not a text file"),
        (matrix("0 3 0\n"), "p:2: a dimension is zero"),
        (
            matrix("9 9 20000001\n"),
            "p:2: the limit for a pattern file is 20000000",
        ),
        (
            matrix("3 3 2\n1 2 4\n"),
            "p:2: this line gives 2 entries, but the file has 1",
        ),
        (matrix("3 3 0\n1 2 4\n"), "p:3: line 2 gives 0 entries"),
        (matrix("3 3 1\n0 2 4\n"), "p:3: entry (0, 2) is outside"),
        (matrix("9 9 1\n9 2 4\n"), "p:3: rank 8 is outside"),
        (
            matrix("3 3 1\n1 2 -0.5\n"),
            "p:3: the size `-0.5` is negative",
        ),
        (
            matrix("").replace("real", "complex"),
            "p:1: expected `matrix`, then",
        ),
    ] {
        let error = read(&text).unwrap_err();
        assert!(error.starts_with(message), "{text:?} gave {error}");
    }
}

#[test]
fn too_many_rows_are_refused_before_any_is_read() {
    let error = read("0,1\n".to_owned() + &"9\n".repeat(20_000_000)).unwrap_err();
    assert!(error.starts_with("p:20000001: the limit"), "{error}");
}

#[test]
fn damaged_files_never_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    let samples = [
        "Tïtle\nsrc,dst,bytes,phase,repeat\n0,1,\"1,024\",é,2\n2,0,64,b,1\n",
        "%%MatrixMarket matrix array real symmetric\n2 2\n0\n1e3\n0\n",
    ];
    let (mut read_well, mut refused) = (0, 0);
    for sample in samples.repeat(300) {
        let mut bytes = sample.as_bytes().to_vec();
        for _ in 0..rng.u32(1..4) {
            let at = rng.usize(..bytes.len());
            bytes[at] = *rng.choice(b"09,;.e-\" #\n\r\xff").unwrap();
        }
        match read(&bytes) {
            Ok(_) => read_well += 1,
            Err(error) => refused += usize::from(error.starts_with("p:")),
        }
    }
    assert_eq!(read_well + refused, 600);
}

#[test]
fn a_name_that_comes_back_is_a_new_visit() {
    let sizes = |text| Vec::from_iter(phases(text).into_iter().map(|own| own.1.len()));
    assert_eq!(sizes("src,dst,phase\n0,1,a\n0,2,b\n0,1,a\n0,2,b\n"), [1; 4]);
    assert_eq!(sizes("src,dst,phase\n0,1,0\n0,2,1\n0,1,0\n0,2,1\n"), [1; 4]);
    // Numbers give the order, so rows that are sorted by rank still gather.
    assert_eq!(sizes("src,dst,phase\n0,1,0\n0,2,1\n1,2,0\n1,3,1\n"), [2; 2]);
    let warnings = read("src,dst,phase\n0,1,a\n0,2,b\n1,2,a\n")
        .unwrap()
        .warnings;
    assert!(
        warnings[0].starts_with("p:4: phase `a` comes back"),
        "{warnings:?}"
    );
}

#[test]
fn the_unit_of_a_column_is_read_or_refused() {
    for name in [
        "Size (MBytes)",
        "size_MB",
        "Size [kilobytes]",
        "size (doubles)",
        "Size in KiB",
        "size (M)",
    ] {
        assert!(
            read(format!("src,dst,{name}\n0,1,4\n"))
                .unwrap_err()
                .contains("must count bytes"),
            "{name}"
        );
    }
    for text in [
        "src,dst,compute\n0,1,1.5ms\n0,2,1ms\n1,0,\n",
        "src;dst;Compute (ms)\n0;0;1,5\n",
        "src,dst,compute_us\n0,1,1500\n2,1,0\n",
    ] {
        let computing = &read(text).unwrap().phases[0].computing;
        assert_eq!(
            Vec::from_iter(computing.iter().map(|own| (own.0.0, own.1.0))),
            [(0, 1_500_000_000)],
            "{text}"
        );
    }
    assert!(
        read("src,dst,compute\n0,1,30\n")
            .unwrap_err()
            .starts_with("p:2: the computing time `30`: expected a time with its unit")
    );
}

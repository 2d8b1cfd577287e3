//! Lets a benchmark harness in any language drive the crate.
//!
//! Each line of standard input is one of the commands below, with words split at tabs. Each is
//! answered by one line: the seconds that it took, and after a tab its result if it has one.

use std::io::stdin;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, Subcommand, ValueEnum};
use soil_pq::io::{read_fvecs, read_npy};
use soil_pq::ndarray::{Array2, s};
use soil_pq::{Backend, Hit, Index, ProductQuantizer, Quantizer};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Line {
    #[command(subcommand)]
    command: Command,
    #[arg(long, global = true, default_value_t = 1)]
    threads: usize,
    /// The highest instruction set to use.
    #[arg(long, global = true, default_value = "avx512")]
    backend: Instructions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Instructions {
    Portable,
    Avx2,
    Avx512,
}

#[derive(Subcommand)]
enum Command {
    /// Reads the rows to index, from an .npy or .fvecs file.
    Rows { path: PathBuf },
    /// Reads the queries.
    Queries { path: PathBuf },
    /// Indexes the rows.
    Build {
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// Keeps only codes, of this many bytes.
        #[arg(long)]
        code_bytes: Option<usize>,
    },
    /// Saves the index.
    Save { path: PathBuf },
    /// Maps a saved index and answers the first query.
    Open { path: PathBuf },
    /// Answers the queries, and writes k ids for each to a file: little-endian `i64`s, padded with -1.
    Search {
        out: PathBuf,
        #[arg(short, default_value_t = 10)]
        k: usize,
        #[arg(long, default_value_t = 0.99)]
        recall: f64,
        /// Makes a call for each query, not one for all.
        #[arg(long)]
        single: bool,
        /// Takes only so many queries.
        #[arg(long, default_value_t = usize::MAX)]
        first: usize,
        #[arg(long, value_delimiter = ',')]
        weights: Option<Vec<f32>>,
    },
    /// Trains a product quantizer and encodes the rows. The result is its error.
    Quantize { subspaces: usize, centroids: usize },
}

#[derive(Default)]
struct State {
    rows: Array2<f32>,
    queries: Array2<f32>,
    index: Option<Index>,
}

impl State {
    fn obey(&mut self, command: Command) -> Result<String> {
        let start = Instant::now();
        let seconds = || start.elapsed().as_secs_f64();
        let index = self.index.as_ref().ok_or("there is no index; `build` or `open` one");
        match command {
            Command::Rows { path } => self.rows = read(&path)?,
            Command::Queries { path } => {
                self.queries = read(&path)?.as_standard_layout().into_owned()
            }
            Command::Build { seed, code_bytes } => {
                self.index = None;
                let mut builder = Index::builder().seed(seed);
                if let Some(bytes) = code_bytes {
                    builder = builder.keep_vectors(false).subspaces(2 * bytes);
                }
                self.index = Some(builder.build(self.rows.view())?);
            }
            Command::Save { path } => index?.save(path)?,
            Command::Open { path } => {
                // SAFETY: the harness leaves the file alone while this runs.
                #[allow(unsafe_code)]
                let index = self.index.insert(unsafe { Index::mmap(path) }?);
                let query = self.queries.outer_iter().next().ok_or("there are no `queries`")?;
                index.search(10).run(&query.to_vec())?;
            }
            Command::Search { out, k, recall, single, first, weights } => {
                let queries = self.queries.slice(s![..first.min(self.queries.nrows()), ..]);
                let mut search = index?.search(k).recall(recall);
                if let Some(weights) = &weights {
                    search = search.weights(weights);
                }
                let hits: Vec<Vec<Hit>> = if single {
                    let each = queries
                        .outer_iter()
                        .map(|query| search.run(query.to_slice().unwrap_or_default()));
                    each.collect::<soil_pq::Result<_>>()?
                } else {
                    search.run_batch(queries)?
                };
                let took = seconds();
                let ids = hits.iter().flat_map(|hits| {
                    (0..k).map(|rank| hits.get(rank).map_or(-1, |hit| hit.id as i64))
                });
                std::fs::write(out, ids.flat_map(i64::to_le_bytes).collect::<Vec<u8>>())?;
                return Ok(took.to_string());
            }
            Command::Quantize { subspaces, centroids } => {
                let pq = ProductQuantizer::builder()
                    .subspaces(subspaces)
                    .centroids(centroids)
                    .train(self.rows.view())?;
                pq.encode(self.rows.view())?;
                return Ok(format!(
                    "{}\t{}",
                    seconds(),
                    pq.reconstruction_error(self.rows.view())?
                ));
            }
        }
        Ok(seconds().to_string())
    }
}

fn read(path: &Path) -> soil_pq::Result<Array2<f32>> {
    if path.extension().is_some_and(|ending| ending == "fvecs") {
        read_fvecs(path)
    } else {
        read_npy(path)
    }
}

fn serve() -> Result<()> {
    let mut state = State::default();
    for line in stdin().lines() {
        let Line { command, threads, backend } = Line::try_parse_from(line?.split('\t'))?;
        Backend::limit(match backend {
            Instructions::Portable => Backend::Portable,
            Instructions::Avx2 => Backend::Avx2,
            Instructions::Avx512 => Backend::Avx512,
        });
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        println!("{}", pool.install(|| state.obey(command))?);
    }
    Ok(())
}

fn main() -> ExitCode {
    serve()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

//! Builds one index in three steps, so that the middle one can run in many processes at once.
//!
//! `docs/scale.md` drives these steps from Dask.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use soil_pq::io::read_npy;
use soil_pq::{Index, IvfPq, Result};

#[derive(Parser)]
enum Step {
    /// Trains the model that all shards share, on a random sample of their rows.
    Train {
        /// An .npy file.
        sample: PathBuf,
        model: PathBuf,
        /// The rows of all shards together.
        #[arg(long)]
        rows: usize,
    },
    /// Indexes one shard.
    Encode {
        model: PathBuf,
        /// An .npy file.
        rows: PathBuf,
        shard: PathBuf,
        /// The id of the first row. The others count on from it.
        #[arg(long)]
        first_id: u32,
    },
    /// Joins the shards.
    Merge {
        index: PathBuf,
        #[arg(required = true)]
        shards: Vec<PathBuf>,
    },
}

fn run(step: Step) -> Result<()> {
    match step {
        Step::Train { sample, model, rows } => {
            IvfPq::builder().sample_of(rows).train(read_npy(sample)?.view())?.save(model)
        }
        Step::Encode { model, rows, shard, first_id } => {
            let rows = read_npy(rows)?;
            let ids: Vec<u64> = (u64::from(first_id)..).take(rows.nrows()).collect();
            Index::builder()
                .quantizer(IvfPq::load(model)?)
                .ids(&ids)
                .build(rows.view())?
                .save(shard)
        }
        Step::Merge { index, shards } => {
            // SAFETY: the shards are finished, and saving never changes a file in place.
            #[allow(unsafe_code)]
            let mapped = shards.iter().map(|shard| unsafe { Index::mmap(shard) });
            Index::merge(&mapped.collect::<Result<Vec<_>>>()?, index)
        }
    }
}

fn main() -> ExitCode {
    run(Step::parse())
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

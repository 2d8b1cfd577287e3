//! Training, from the survey to the predictor and its evaluation.

use ndarray::{ArrayView2, Axis};

use super::classes::enrol;
use super::features::Features;
use super::labelled::{Balancer, Labelled};
use super::split::{Fold, Split, TEST};
use super::trial::{Outcome, Tryout, Voters};
use super::vote::{Electorate, Indexing};
use super::weights::Lesson;
use super::{Evaluation, Predictor, PredictorBuilder, Scores, Target};
use crate::bits::Bits;
use crate::cluster::rng;
use crate::error::Result;
use crate::soil::{Report, Survey};

/// The windows of a raster, unless others are asked for.
const WINDOWS: [usize; 3] = [3, 7, 15];

pub fn train(
    options: &PredictorBuilder<'_>,
    survey: &dyn Survey,
    target: &Target,
) -> Result<(Predictor, Evaluation)> {
    let (monitor, layout) = (&options.monitor, survey.layout());
    let search = Indexing { seed: options.seed, exact: options.exact, monitor };
    let (features, mut labelled, preparation) = read(options, survey, target)?;
    let (numbers, labels) = (&labelled.numbers, &labelled.labels);

    let parts = options
        .split
        .as_ref()
        .map(|part| numbers.iter().map(|&row| part.0(row as usize)).collect());
    let split = Split::new(layout, numbers, parts, options.block_km, &mut rng(options.seed, 0))?;
    let Split { folds, blocks, block_km } = &split;
    let training: Vec<_> = (0..folds.len()).filter(|&row| folds[row] != TEST).collect();
    let scope = labelled.scope(target, &training);

    let mut gains = labelled.even_gains(&features, &training);
    if options.learn_weights {
        let even = options.balance.is_some();
        gains = Lesson { features: labelled.features.view(), labels, folds, blocks, scope, even }
            .learn(gains, search)?;
    }

    monitor.report("indexing", 0, 1)?;
    let points = gains.points(labelled.features.view());
    let trial = Tryout {
        labels,
        split: &split,
        seed: options.seed,
        scope,
        k: options.k,
        power: options.power,
        monitor,
    };
    let (Outcome { rule, novel, cases }, electorate) = match options.balance {
        Some(balance) => {
            let balancer = Balancer::new(balance, survey, &features, &labelled)?;
            let convene = |rows: &[usize]| balancer.electorate(rows, &gains, search);
            let outcome = trial.run(points.view(), Voters::Balanced(&convene))?;
            (outcome, convene(&(0..folds.len()).collect::<Vec<_>>())?)
        }
        None => {
            // The index is about to hold a third copy.
            labelled.features = Default::default();
            let electorate = search.electorate(points.view(), labels.clone())?;
            (trial.run(points.view(), Voters::Filtered(&electorate))?, electorate)
        }
    };
    drop(points);
    let positions = labelled.positions(layout);
    let baseline =
        positions.map(|at| baseline(&trial, at.view(), &training, search)).transpose()?;

    let mut classes = Vec::new();
    enrol(&mut classes, target.classes.as_deref().unwrap_or_default())?;
    let predictor = Predictor {
        features,
        gains,
        electorate,
        rule,
        scope,
        classes,
        novel,
        blank_novel: options.blank_novel,
        confidence: options.confidence,
    };
    let novel = if options.blank_novel { novel } else { f32::INFINITY };
    let evaluation = Evaluation {
        preparation,
        training_rows: training.len(),
        test_rows: cases.len(),
        block_km: *block_km,
        scores: Scores::new(&cases, scope, options.confidence, novel),
        baseline,
        unseen: unseen(target, labels, folds),
        cases,
        scope,
        novel,
    };
    Ok((predictor, evaluation))
}

/// Fits the recipe and gathers the labelled rows.
fn read(
    options: &PredictorBuilder<'_>,
    survey: &dyn Survey,
    target: &Target,
) -> Result<(Features, Labelled, Report)> {
    let recipe = options.recipe.clone().without(&target.column).monitor(options.monitor.clone());
    let prepared = recipe.prepare(survey)?;
    let known = prepared.numbers().map(|row| row as usize).filter(|&row| target.is_known(row));
    let chosen: Bits = known.step_by(options.every).collect();

    let grid = survey.layout().grid();
    let features = Features {
        recipe: prepared.recipe().clone(),
        windows: options
            .windows
            .clone()
            .unwrap_or_else(|| grid.map_or(Vec::new(), |_| WINDOWS.into())),
        cell: grid.map_or([1.0; 2], |grid| grid.cell),
    };
    let labelled =
        Labelled::read(survey, target, &features, &|row| chosen.contains(row), &options.monitor)?;
    Ok((features, labelled, prepared.report().clone()))
}

/// The scores of a vote by `positions` alone.
fn baseline(
    trial: &Tryout<'_>,
    positions: ArrayView2<'_, f32>,
    training: &[usize],
    search: Indexing<'_>,
) -> Result<Scores> {
    // Were test rows in the index, each would have to search past its whole block.
    let ids: Vec<_> = training.iter().map(|&row| row as u64).collect();
    let index = search.builder().ids(&ids).build(positions.select(Axis(0), training).view())?;
    let electorate = Electorate { index, labels: trial.labels.to_vec(), exact: search.exact };
    let cases = trial.run(positions, Voters::Filtered(&electorate))?.cases;
    Ok(Scores::new(&cases, trial.scope, 0.0, f32::INFINITY))
}

/// The classes that only test rows have.
fn unseen(target: &Target, labels: &[f32], folds: &[Fold]) -> Vec<String> {
    let Some(classes) = &target.classes else { return Vec::new() };
    let mut seen = vec![[false; 2]; classes.len()];
    labels
        .iter()
        .zip(folds)
        .for_each(|(&label, &fold)| seen[label as usize][usize::from(fold == TEST)] = true);
    classes
        .iter()
        .zip(seen)
        .filter(|&(_, seen)| seen == [false, true])
        .map(|(name, _)| name.clone())
        .collect()
}

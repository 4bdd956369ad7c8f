"""Before each slice, a run takes in what has changed in its data, and notes the windows that it must mine again."""

from collections.abc import Iterable

from django.conf import settings
from django.db.models import Min
from django.utils import timezone

from miner.mining.changes import changed_batches, windows_with
from miner.mining.schedule import Schedule
from thudsweb.runs.execution import leases, sources
from thudsweb.runs.execution.leases import Lease
from thudsweb.runs.models import ANSWERS_VERSION, Revision, Run
from thudsweb.runs.offsets import RunPosition
from thudsweb.streams.simulated import simulation


def catch_up(lease: Lease) -> None:
    if lease.run.halted_at is not None:
        return
    if lease.run.is_endless:
        _take_in_baskets(lease)
    elif lease.run.follow and lease.run.has_newer_data:
        _take_in_version(lease)


def whole_windows(schedule: Schedule) -> int:
    last = schedule.batch(schedule.batches - 1)
    return schedule.windows - leases.is_open(last.partial, last.end)


def _take_in_version(lease: Lease) -> None:
    version = lease.run.dataset.current
    new = sources.replay(lease.run, version).schedule
    changed = None
    if lease.run.answers_version == ANSWERS_VERSION:
        changed = changed_batches(sources.replay(lease.run).schedule, new, lease.run.query)
    with lease.writing() as run:
        run.ranges.exclude(pk=lease.range.pk).delete()
        if changed is None:
            _restart(run, 0)
            leases.change(run, news_from=whole_windows(new), answers_version=ANSWERS_VERSION)
        shown = min(run.next_window, new.windows)
        leases.forget(run, index__gte=shown)
        leases.change(run, version=version, total_windows=new.windows, next_window=shown)
        _outdate(run, windows_with(changed or (), new.window, range(shown)))
        _rewind(lease, run)


def _take_in_baskets(lease: Lease) -> None:
    offset = lease.run.offset
    # The slice goes on with this very copy of the stream, whose watermark belongs with its head.
    offset.stream = simulation.advance(offset.stream)
    position = RunPosition(offset, offset.stream)
    source, head = position.source, position.source.stream.head
    is_far_behind = position.closed_windows() - lease.run.next_window > 2 * settings.THUDS_KEEP_WINDOWS
    if head == offset.position and not is_far_behind and not lease.run.revisions.filter(mined_at=None).exists():
        return
    late = source.late(offset.position, position.next_batch)
    with lease.writing() as run:
        position.run, offset.position = run, head
        # A pass through the outdated windows is finished first, so that a late till cannot keep new ones waiting.
        is_revising = lease.range.next < run.next_window
        if _move_origin(position, late) or (is_far_behind and _skip_empty_windows(position)):
            is_revising = False
        if (origin := offset.origin) is not None:
            kept = range(max(run.first_window, position.oldest_window()), run.next_window)
            _outdate(run, windows_with((number - origin for number in late), run.query.window, kept))
            run.revisions.filter(mined_at=None, index__lt=kept.start).delete()
            if (recent := source.first_recent() - origin - run.query.window + 1) > run.news_from:
                leases.change(run, news_from=recent)
            late = {number: count for number, count in late.items() if number - origin < kept.start}
        offset.missed += sum(late.values())
        offset.save()
        _rewind(lease, run, lease.range.next if is_revising else 0)


def _move_origin(position: RunPosition, batches: Iterable[int]) -> bool:
    """Start again from the first of these batches, if it is before the run's first and its windows would be kept."""
    offset, source = position.offset, position.source
    reach = source.oldest()
    if offset.origin is not None:
        reach = max(reach, source.closed() - settings.THUDS_KEEP_WINDOWS - source.query.window + 1)
    first = min((number for number in batches if number >= reach), default=None)
    if first is None or (offset.origin is not None and offset.origin <= first):
        return False
    offset.origin = first
    _restart(position.run, 0)
    leases.change(position.run, news_from=position.closed_windows())
    return True


def _skip_empty_windows(position: RunPosition) -> bool:
    """Pass over empty windows that would be forgotten before the next basket, as after one with a wrong year."""
    run, origin, source = position.run, position.offset.origin or 0, position.source
    filled = source.first_filled(origin + run.next_window)
    stop = source.closed() if filled is None else min(filled, source.closed())
    first = stop - origin - run.query.window - settings.THUDS_KEEP_WINDOWS
    if first <= run.next_window:
        return False
    _restart(run, first)
    return True


def _restart(run: Run, first: int) -> None:
    if run.next_window:
        leases.change(run, revised_at=timezone.now())
    leases.forget(run)
    leases.change(run, first_window=first, next_window=first)


def _outdate(run: Run, indexes: Iterable[int]) -> None:
    Revision.objects.bulk_create(
        [Revision(run=run, index=index) for index in indexes],
        update_conflicts=True,
        unique_fields=["run", "index"],
        update_fields=["mined_at"],
    )


def _rewind(lease: Lease, run: Run, lowest: int = 0) -> None:
    """Make the range run from the first window that needs mining to the end."""
    outdated = run.revisions.filter(mined_at=None, index__gte=lowest)
    first = outdated.aggregate(first=Min("index", default=run.next_window))["first"]
    lease.range.held.update(next=first, stop=run.total_windows)
    lease.range.next, lease.range.stop = first, run.total_windows
    lease.run.version, lease.run.next_window = run.version, run.next_window

"""Connects to the chosen provider. Only that provider's module is imported, because each SDK takes seconds."""

from __future__ import annotations

import importlib

from orchestrator.adapters.models.caller import Caller
from orchestrator.adapters.models.catalog import Models, load_models
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.registry import PROVIDERS
from orchestrator.app.settings import Settings
from orchestrator.ports import Emit

BESIDE_TICKETS = 2  # background calls that are not tickets: the re-scan, and the interview prepared ahead


def models_of(settings: Settings) -> Models:
    seller = PROVIDERS[settings.provider].seller or settings.access.url
    return load_models(settings.prices, settings.small_model, seller, settings.provider)


def connect(settings: Settings, meter: Meter, emit: Emit) -> Caller:
    settings.require_model()
    provider = importlib.import_module(PROVIDERS[settings.provider].module).connect(settings.access)
    parallel = settings.parallel + BESIDE_TICKETS
    return Caller(settings.provider, provider, settings.access, meter, emit, parallel, settings.first_backoff)

"""Settings of the service's own parts."""

import base64
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, SecretStr, model_validator

SHORTEST_SECRET = 16
ENCODED_PREFIX = "whsec_"


class LimitSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cells: int = Field(
        default=2000, ge=1, description="Cells that one instance watches. Reports of further ones are refused."
    )
    forget_after_days: float = Field(default=7, gt=0, description="A cell that is silent this long is forgotten.")
    chart_mb: float = Field(
        default=14, gt=0, description="Memory for the cells' charts, which reach back 6 hours at most."
    )
    evidence_mb: float = Field(
        default=20, gt=0, description="Memory for the reports that precede an incident in its evidence."
    )


class WebhookSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    url: SecretStr | None = Field(default=None, description="Where notifications are posted. Unset: no webhook.")
    secret: SecretStr | None = Field(default=None, description="The key that signs them, of 16 characters or more.")
    timeout_s: float = Field(default=5, gt=0, le=60, description="How long one attempt may take.")

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.url is None:
            return self
        try:
            HttpUrl(self.url.get_secret_value())
        except ValueError:
            raise ValueError("url must start with http:// or https:// and name a host") from None
        if self.secret is None or len(self.signing_key()) < SHORTEST_SECRET:
            raise ValueError(
                f"a url needs a secret of {SHORTEST_SECRET} or more characters: try `openssl rand -hex 24`"
            )
        return self

    def signing_key(self) -> bytes:
        """The secret as typed, or what it encodes if it has the Standard Webhooks prefix."""
        secret = self.secret.get_secret_value().strip() if self.secret else ""
        if secret.startswith(ENCODED_PREFIX):
            return base64.b64decode(secret.removeprefix(ENCODED_PREFIX), validate=True)
        return secret.encode()

"""Settings of the REST API and the dashboard."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

SHORTEST_TOKEN = 16


class ApiSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    host: str | None = Field(
        None, description="Address to listen on. Unset: loopback, or every address if a token is set or a RIC is used."
    )
    port: int = Field(8080, ge=0, le=65535, description="HTTP port. 0 takes a free one.")
    read_token: SecretStr | None = Field(None, description="Bearer token that may read and may not change anything.")
    write_token: SecretStr | None = Field(None, description="Bearer token that may read and write.")
    allowed_hosts: list[str] = Field(
        default_factory=list, description="Host names, besides the loopback ones, by which the API may be called."
    )
    tls_cert: Path | None = Field(None, description="PEM certificate chain. Moves remote operators to `tls_port`.")
    tls_key: Path | None = Field(None, description="PEM private key of `tls_cert`, with no passphrase.")
    tls_port: int = Field(8443, ge=0, le=65535, description="HTTPS port. The RIC can only call `port`, in plain HTTP.")
    max_streams: int = Field(64, ge=1, le=1000, description="Event streams that may be open at once.")

    @field_validator("read_token", "write_token")
    @classmethod
    def _usable_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        text = token.get_secret_value().strip()  # a token kept in a file ends in a newline
        if len(text) < SHORTEST_TOKEN or not all("!" <= character <= "~" for character in text):
            raise ValueError(
                f"needs {SHORTEST_TOKEN} or more ASCII characters and no space: try `openssl rand -hex 24`"
            )
        return SecretStr(text)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.read_token and self.read_token == self.write_token:
            raise ValueError("read_token and write_token must differ, or every reader could write")
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("tls_cert and tls_key go together")
        return self

    @property
    def has_token(self) -> bool:
        return bool(self.read_token or self.write_token)
